"""Writing files so that none is ever left half written."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hybrid_vrp.errors import InputError

StrPath = str | os.PathLike[str]

TRIAL_BYTES = 4096  # a block: less might fit in the folder's own entry on a full disk


def check_writable(path: StrPath, size: int = 0) -> None:
    """Refuse a path that cannot take a file of about `size` bytes, before long work is lost to it.

    Only a trial shows a quota, a read-only share or a lock, so a small draft is written beside it.
    """
    with _draft(path, bytes(TRIAL_BYTES)) as (draft, _):
        if (free := shutil.disk_usage(draft.parent).free) < size:
            raise InputError(f"{path}: the file needs {size:,} bytes, but {free:,} are free.")


def write_atomically(path: StrPath, content: bytes) -> None:
    """Replace the file at `path` with all of `content`, or leave it as it was."""
    with _draft(path, content) as (draft, target):
        draft.replace(target)


@contextmanager
def _draft(path: StrPath, content: bytes) -> Iterator[tuple[Path, Path]]:
    """A hidden file with `content` on the disk, and the file that `path` leads to, beside it."""
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r}: a file's name cannot hold a null character.")
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        mode = _mode_of_replaced(path, target)
        try:
            with draft.open("xb") as file:
                if mode is not None:
                    with suppress(PermissionError):  # some shares and sticks have no modes
                        draft.chmod(mode)  # a private file stays private
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            yield draft, target
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise InputError(f"{path}: cannot write the file ({error.strerror}).") from error


def _mode_of_replaced(path: StrPath, target: Path) -> int | None:
    """The mode of the file at `target`, if there is one. Raises if it must not be replaced."""
    if not target.parent.is_dir():
        raise InputError(f"{path}: the folder {target.parent} does not exist.")
    if not target.exists():
        return None
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "a device or a pipe"
        raise InputError(f"{path}: this is {kind}, not a file.")
    target.open("ab").close()  # fails if it is read-only, or on Windows open in a spreadsheet
    return target.stat().st_mode
