"""Writing files so that none is ever left half written."""

import os
import uuid
from pathlib import Path

from hybrid_vrp.errors import InputError

StrPath = str | os.PathLike[str]


def check_writable(path: StrPath) -> None:
    """Refuse a path that cannot take a file, so that no long work is lost to it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target}: this is a folder, not a file.")
    if not target.parent.is_dir():
        raise InputError(f"{target}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"{target}: the folder {target.parent} is not writable.")


def write_atomically(path: StrPath, content: bytes) -> None:
    """Replace the file at `path` with all of `content`, or leave it as it was."""
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)  # a private file stays private
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write the file ({error.strerror}).") from error
    finally:
        draft.unlink(missing_ok=True)
