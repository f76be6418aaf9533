"""Which column of a table holds what, judged by its title."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from hybrid_vrp.errors import InputError
from hybrid_vrp.io.hints import Hints

LONGEST_TITLE = 200


def simplify(text: object, keep_units: bool = False) -> str:
    """Lower-case letters and digits only, with accents and any unit in brackets left out."""
    bare = str(text)[:LONGEST_TITLE].replace("#", "no")
    if not keep_units:
        bare = re.sub(r"\(.*?\)|\[.*?\]", "", bare)
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", bare)).lower()


def spelling(title: object) -> str:
    """A title as the user would type it: case and spacing do not count, but all else does."""
    return " ".join(unicodedata.normalize("NFKC", str(title)).strip("\ufeff").casefold().split())


@dataclass(frozen=True)
class Vocabulary:
    """The columns of one kind of table.

    Attributes
    ----------
    patterns
        Each column's titles, surest first, as `simplify` leaves them.
    keys
        A header has at least one of these columns.
    example
        Some titles, for a message.
    families
        Columns of which there may be more, under titles such as `demand_crates`.
    chosen
        The column that the user has named a title for, or "" to have it ignored, by `spelling`.
    """

    patterns: Mapping[str, tuple[str, ...]]
    keys: tuple[str, ...]
    example: str
    families: tuple[str, ...] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)
    _known: dict[str, dict[str, int]] = field(default_factory=dict, init=False, compare=False)

    def with_hints(self, hints: Hints) -> "Vocabulary":
        chosen = dict.fromkeys(map(spelling, hints.get("ignore") or ()), "")
        for name, title in (hints.get("columns") or {}).items():
            if other := chosen.get(spelling(title)):
                raise InputError(f'"{title}" cannot be both the {other} and the {name} column.')
            chosen[spelling(title)] = name
        return replace(self, chosen=chosen)

    def knows(self, name: str) -> bool:
        return name in self.patterns or self._in_family(name)

    def _in_family(self, name: str) -> bool:
        family, _, member = name.partition("_")
        return family in self.families and bool(re.fullmatch(r"\w+", member))

    def meanings(self, title: object) -> dict[str, int]:
        """The columns that `title` may stand for, each with its rank: the lowest is the surest."""
        text = str(title)[:LONGEST_TITLE]
        if self.chosen and (name := self.chosen.get(spelling(text))) is not None:
            return {name: -1} if name else {}
        if text not in self._known:
            self._known[text] = self._match(text)
        return self._known[text]

    def _match(self, title: str) -> dict[str, int]:
        """A unit in brackets may tell what a column is, as in "Capacity (kg)"."""
        for word in dict.fromkeys((simplify(title, keep_units=True), simplify(title))):
            if self._any_title.fullmatch(word):
                return {
                    name: rank
                    for name, patterns in self.patterns.items()
                    for rank, pattern in reversed(list(enumerate(patterns)))
                    if re.fullmatch(pattern, word)
                }
        name = spelling(title)
        return {name: 0} if self._in_family(name) else {}

    @cached_property
    def _any_title(self) -> re.Pattern[str]:
        return re.compile("|".join(chain.from_iterable(self.patterns.values())))

    def count_titles(self, row: Sequence[object]) -> int:
        """How many columns a row would name, were it the header."""
        return len(self.names(row))

    def is_header(self, row: Sequence[object]) -> bool:
        names = self.names(row)
        return len(names) >= 3 and not names.isdisjoint(self.keys)

    def names(self, row: Sequence[object]) -> set[str]:
        words = (cell for cell in row if isinstance(cell, str) and cell)
        return {min(found, key=found.__getitem__) for found in map(self.meanings, words) if found}

    def find(self, titles: Sequence[object], wanted: Collection[str], where: str) -> dict[str, int]:
        """The position of each wanted column that is present. No position serves twice."""
        free = {position: self.meanings(title) for position, title in enumerate(titles)}
        positions: dict[str, int] = {}
        members = [name for found in free.values() for name in found if name not in self.patterns]
        for name in (*self.patterns, *members):
            is_wanted = (name if name in self.patterns else name.partition("_")[0]) in wanted
            if not is_wanted or (name == "arrival" and "sequence" in positions):
                continue
            ranks = {position: found[name] for position, found in free.items() if name in found}
            surest = min(ranks.values(), default=0)
            best = [position for position, rank in ranks.items() if rank == surest]
            if len(best) > 1:
                raise two_candidates(where, name, titles[best[0]], titles[best[1]])
            if best:
                positions[name] = best[0]
                del free[best[0]]
        return positions


def two_candidates(where: str, name: str, first: object, second: object) -> InputError:
    way_out = f'choose with --column {name}="{first}"'
    if spelling(first) == spelling(second):
        way_out = "give one of them another title"
    return InputError(
        f'{where}: both "{first}" and "{second}" could be the {name} column; {way_out}.'
    )
