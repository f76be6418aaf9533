"""Numbers as the terminal and the pages show them."""


def cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def amount(value: float | None) -> str:
    """A distance in any unit: six digits, and all of those before the point."""
    return cell(value, ".0f" if value and value >= 1e5 else ".6g")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
