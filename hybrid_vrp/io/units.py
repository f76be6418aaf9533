"""Units of length, time and load, as titles and options state them."""

import re
import unicodedata
from collections.abc import Mapping

from hybrid_vrp.errors import InputError
from hybrid_vrp.io.header import LONGEST_TITLE
from hybrid_vrp.io.hints import Hints

Units = Mapping[str, float]

# Each unit's spellings, and its size in kilometres, minutes, kilograms or cubic metres.
LENGTHS = {"km|kms|kilomet(re|er)s?": 1.0, "m|met(re|er)s?": 1e-3, "mi|miles?": 1.609344}
TIMES = {"s|secs?|seconds?": 1 / 60, "min|mins|m|minutes?": 1.0, "h|hrs?|hours?": 60.0}
LOAD_UNITS = {
    "weight": {"kg|kgs|kilos?": 1.0, "t|tons?|tonnes?": 1e3, "lb|lbs": 0.45359237},
    "volume": {"m3|cbm": 1.0, "l|lit(re|er)s?": 1e-3, "ft3|cuft": 0.028316846592},
}
NAMES = ("distances", "durations", "service", "window", "shift", "max_duration")


def size_of(word: str, units: Units) -> float | None:
    return next((size for name, size in units.items() if re.fullmatch(name, word.lower())), None)


def stated_unit(title: object, units: Units) -> float | None:
    """The size of the last unit that a title such as "Service (min)" or "distKm" names."""
    text = unicodedata.normalize("NFKD", str(title)[:LONGEST_TITLE])
    words = re.findall(r"[a-z][a-z\d]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return next(filter(None, (size_of(word, units) for word in reversed(words))), None)


def unit_of(name: str, title: object, units: Units, hints: Hints) -> float | None:
    """The size of the unit that the hints give for `name`, or else that its title states."""
    given = hints.get("units") or {}
    for unknown in given.keys() - set(NAMES):
        raise InputError(f'a unit can be given for {", ".join(NAMES)}, but not for "{unknown}".')
    if name not in given:
        return stated_unit(title, units)
    if size := size_of(given[name], units):
        return size
    raise InputError(f'the unit of {name} must be {choices(units)}, not "{given[name]}".')


def choices(units: Units) -> str:
    *most, last = (name.split("|")[0] for name in units)
    return f"{', '.join(most)} or {last}"
