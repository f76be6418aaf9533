"""Getting at a file's content, and keeping users' text safe in spreadsheets."""

import os
import re
from itertools import filterfalse, islice

import chardet

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.io.limits import MAX_BYTES, check_limit

# Unicode, and the code pages in which Windows saves a CSV file.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)
_TWO_ALPHABETS = re.compile("[a-z][\u0370-\u0e7f]")
TELLING_LINES = 5000
# What a spreadsheet would run as a formula, behind any apostrophes of the user's own.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def read_bytes(path: StrPath) -> bytes:
    try:
        with open(path, "rb") as file:
            check_limit(path, os.fstat(file.fileno()).st_size, MAX_BYTES, "bytes")
            chunks = list(islice(iter(lambda: file.read(2**20), b""), MAX_BYTES // 2**20 + 1))
    except OSError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror}).") from error
    check_limit(path, sum(map(len, chunks)), MAX_BYTES, "bytes")  # a pipe tells no size
    return b"".join(chunks)


def read_text(path: StrPath, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)[0]


def decode(content: bytes, where: object, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the name of its encoding. Unicode tells itself, whatever `encoding` says."""
    sample = _telling_part(content)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        include_encodings=ENCODINGS,
        prefer_superset=True,
    )
    found = max(guesses, key=lambda g: g["confidence"] * _weight(g["encoding"], sample))["encoding"]
    if encoding is None or str(found).lower().startswith("utf"):
        encoding = found or ""
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, ValueError) as error:
        cause = f"this is not text in {encoding}" if encoding else "this is not text"
        raise InputError(f"{where}: {cause}; --encoding names a file's encoding.") from error


def _weight(encoding: str | None, sample: bytes) -> float:
    """A few names say little of their language, and chardet alone makes Caffè Cyrillic."""
    if encoding == "Windows-1252":
        return 2  # the commonest wins a near tie
    text = sample[:2000].decode(encoding or "ascii", errors="replace")
    return 0.1 if len(_TWO_ALPHABETS.findall(text)) > text.count(" ") / 10 else 1


def _telling_part(content: bytes) -> bytes:
    """The cells that are not plain ASCII, since a table's numbers drown out its few words."""
    if b"\0" in content:
        return content
    lines = () if content.isascii() else filterfalse(bytes.isascii, content.splitlines())
    cells = (
        b",".join(islice(lines, TELLING_LINES))
        .translate(bytes.maketrans(b";\t", b",,"))
        .split(b",")
    )
    return b" ".join([*dict.fromkeys(filterfalse(bytes.isascii, cells)), b""])


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    """The inverse of `escape`. Also unwraps `="007"`, with which exports keep leading zeros."""
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text
