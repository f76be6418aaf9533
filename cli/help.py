"""Help that lists a command's options under headings, without loading Rich."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand


class GroupedCommand(TyperCommand):
    """Shows each option under its `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[Any]] = defaultdict(list, Arguments=[])
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = f"{parameter.param_type_name.capitalize()}s"
                groups[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
