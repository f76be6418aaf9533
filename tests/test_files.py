import errno
import os
from contextlib import contextmanager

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


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "is a folder"),
        ("no/a.csv", "does not exist"),
        ("a" * 300, "cannot write"),
        ("a\0", "null"),
    ],
)
def test_unusable_paths_are_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name)


@contextmanager
def no_room():
    """Let the kernel refuse every file's bytes past the first hundred, as a full disk would."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("act", [check_writable, lambda path: write_atomically(path, bytes(999))])
def test_a_full_disk_is_found_beforehand_and_damages_nothing(tmp_path, act):
    target = tmp_path / "plan.csv"
    target.write_bytes(b"old")
    with pytest.raises(InputError, match=r"plan\.csv: cannot write"), no_room():
        act(target)
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == b"old"


def test_a_file_larger_than_the_free_space_is_refused_beforehand(tmp_path):
    with pytest.raises(InputError, match="are free"):
        check_writable(tmp_path / "model", size=2**62)


def test_checking_changes_nothing(tmp_path):
    target = tmp_path / "plan.csv"
    target.write_bytes(b"old")
    os.utime(target, (1, 1))
    check_writable(target)
    check_writable(tmp_path / "new.csv")
    assert list(tmp_path.iterdir()) == [target]
    assert (target.read_bytes(), target.stat().st_mtime) == (b"old", 1)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "plan.csv")
    with pytest.raises(InputError, match="a device or a pipe"):
        write_atomically(tmp_path / "plan.csv", b"new")
    assert (tmp_path / "plan.csv").is_fifo()


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="modes do not bind this user")
@pytest.mark.parametrize(("name", "mode"), [("plan.csv", 0o444), ("", 0o555)])
def test_a_read_only_file_or_folder_is_refused(tmp_path, name, mode):
    (tmp_path / "plan.csv").write_bytes(b"old")
    (tmp_path / name).chmod(mode)
    with pytest.raises(InputError, match="Permission denied"):
        check_writable(tmp_path / "plan.csv")
