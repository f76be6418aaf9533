import errno
import os

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import check_writable, write_atomically


def test_replacing_keeps_the_mode_and_the_link(tmp_path):
    target, link = tmp_path / "plan.csv", tmp_path / "latest.csv"
    target.write_bytes(b"old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert target.read_bytes() == b"new"
    assert target.stat().st_mode & 0o777 == 0o600
    assert link.is_symlink()


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_only_the_old_file(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    target = tmp_path / "plan.csv"
    target.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomically(target, b"new")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == b"old"


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("no/a.csv", "does not exist")])
def test_unusable_paths_are_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name)
