"""Getting at a file's content, and keeping users' text safe in spreadsheets."""

import re
from pathlib import Path

import chardet

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# What a spreadsheet would run as a formula, behind any apostrophes of the user's own.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def read_bytes(path: StrPath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror}).") from error


def read_text(path: StrPath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    content = read_bytes(path)
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    try:
        return content.decode(found["encoding"] or "")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252.") from error


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    """The inverse of `escape`. Also unwraps `="007"`, with which exports keep leading zeros."""
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text
