"""The most that a reader takes on. Each is checked before the work that it bounds."""

from hybrid_vrp.errors import InputError

MAX_BYTES = 500_000_000  # of a file, of a folder's tables together, or of a workbook unpacked
MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000  # rows times columns
MAX_NODES = 1_000_000  # that a VRPLIB header may claim
MAX_MATRIX_STOPS = 10_000  # with a distance for every pair
MAX_VEHICLES = 100_000


def check_limit(where: object, count: float, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{where}: this has more than the limit of {limit:,} {what}.")
