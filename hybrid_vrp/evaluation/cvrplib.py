"""Finding benchmark instances: on disk, or by name in CVRPLIB by way of the user's cache."""

import os
import re
from collections.abc import Callable, Iterator
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from platformdirs import user_cache_path

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath, write_atomically
from hybrid_vrp.io import read_problem, read_solution

# The mirror holds set X as NAME.vrp and NAME.sol. CVRPLIB holds every set, but under numbers
# that only its list of instances ties to the names.
MIRROR_URL = "https://raw.githubusercontent.com/PyVRP/Instances/main/CVRP"
CVRPLIB_URL = "https://galgos.inf.puc-rio.br/cvrplib/en"
URL_VARIABLE = "HYBRID_VRP_CVRPLIB_URL"
CACHE_VARIABLE = "HYBRID_VRP_CACHE"

TIMEOUT_SECONDS = 30
MAX_BYTES = 64 * 2**20
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")  # no dot or slash, so it stays in the cache


def find_instances(source: StrPath, progress: Callable[[str], None]) -> list[Path]:
    """The instance files that `source` stands for: a file, a folder of them, or a CVRPLIB name."""
    path = Path(source)
    if os.path.isdir(path):
        with_solution = [file for file in path.rglob("*.txt") if file.with_suffix(".sol").exists()]
        if files := [*path.rglob("*.vrp"), *with_solution]:
            return sorted(files, key=_natural_order)
        raise InputError(f"{path}: the folder holds no .vrp file.")
    if os.path.exists(path):
        return [path]
    if not NAME.fullmatch(os.fspath(source)):
        raise InputError(f"{source}: there is no such file or folder, and it is no CVRPLIB name.")
    return [_cached(path.name, progress)]


def _natural_order(path: Path) -> str:
    """X-n200 before X-n1001."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), str(path))


def _cached(name: str, progress: Callable[[str], None]) -> Path:
    cache = os.environ.get(CACHE_VARIABLE) or user_cache_path("hybrid-vrp", appauthor=False)
    path = Path(cache, "cvrplib", f"{name}.vrp")
    if path.exists():
        return path
    progress(f"Downloading {name}")
    try:
        instance, solution = _download(name)
        path.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, HTTPException, ValueError) as error:
        reason = str(getattr(error, "reason", error)).rstrip(".")
        raise InputError(
            f"{name}: there is no such file or folder, and the download failed ({reason}); "
            f"get its .vrp and .sol files from {CVRPLIB_URL}/instances and pass their folder."
        ) from error
    write_atomically(path.with_suffix(".sol"), solution)
    write_atomically(path, instance)  # last, as it marks the download as complete
    return path


def _download(name: str) -> tuple[bytes, bytes]:
    override = os.environ.get(URL_VARIABLE, "").rstrip("/")
    mirror, site = override or MIRROR_URL, override or CVRPLIB_URL
    try:
        return _checked(name, *(_get(f"{mirror}/{name}{suffix}") for suffix in (".vrp", ".sol")))
    except (OSError, HTTPException, ValueError):
        return _checked(name, *map(_get, _listed_urls(site, name)))


def _listed_urls(site: str, name: str) -> Iterator[str]:
    page = _get(f"{site}/instances").decode(errors="replace")
    link = re.search(rf'download/instance/(\d+)"[^>]*>\s*{name}\s*<', page, re.IGNORECASE)
    if link is None:
        raise ValueError("CVRPLIB lists no such name")
    return (f"{site}/download/{kind}/{link[1]}" for kind in ("instance", "bks"))


def _get(url: str) -> bytes:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        content: bytes = response.read(MAX_BYTES)
        if response.read(1) or getattr(response, "length", 0):
            raise ValueError(f"{url} is too large or was cut short")
    return content


def _checked(name: str, instance: bytes, solution: bytes) -> tuple[bytes, bytes]:
    """Read both files, so that an error page never enters the cache."""
    with TemporaryDirectory() as folder:
        for suffix, content, read in (
            (".vrp", instance, read_problem),
            (".sol", solution, read_solution),
        ):
            path = Path(folder, name + suffix)
            path.write_bytes(content)
            try:
                read(path)
            except InputError as error:
                raise ValueError(str(error).replace(f"{folder}{os.sep}", "")) from error
    return instance, solution
