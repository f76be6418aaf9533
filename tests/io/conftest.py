from pathlib import Path

import pytest


@pytest.fixture
def data():
    return Path(__file__).parents[1] / "data"


@pytest.fixture
def save(tmp_path):
    """Write text to a file, byte for byte, and give its path."""

    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def contents():
    """All that a problem or a history holds, in a form that can be compared."""

    def contents(read):
        if hasattr(read, "days"):
            return [(contents(day.problem), day.routes, day.vehicles) for day in read.days]
        arrays = read.coordinates.tolist(), read.demands.tolist()
        return read.ids, arrays, read.fleet, read.zones, read.date, read.geographic

    return contents
