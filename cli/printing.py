"""Plain text for the terminal: results on stdout, progress and errors on stderr."""

from collections.abc import Container, Iterable, Sequence

import typer

from hybrid_vrp.phrases import amount, cell, counted

__all__ = ["amount", "cell", "counted", "note", "say", "table"]


def say(text: str = "") -> None:
    typer.echo(_visible(text))


def note(text: str) -> None:
    typer.echo(_visible(text), err=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Container[int]) -> None:
    """Print aligned columns: those numbered in `left` to the left, the others to the right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.ljust(width) if column in left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        say("  ".join(cells).rstrip())


def _visible(text: str) -> str:
    """Spell out control characters, so that a file's text cannot drive the terminal."""
    return "".join(c if c.isprintable() or c in "\n\xa0" else repr(c)[1:-1] for c in text)
