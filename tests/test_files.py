"""The atomic file writer."""

import os
import threading

import pytest

from t2sfsm.files import write_atomically


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX's")
def test_write_preserves_symlink_and_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink() and real.read_bytes() == b"new"
    assert real.stat().st_mode & 0o777 == 0o640


def test_failed_write_leaves_old_file_and_no_temporary_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("No space left")

    path = tmp_path / "new directory" / "file"
    write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new")
    assert [*path.parent.iterdir()] == [path] and path.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")
def test_open_file_is_retried_and_then_reported(tmp_path):
    path = tmp_path / "ja.csv"
    write_atomically(path, b"old")
    with path.open("rb") as open_file:
        with pytest.raises(PermissionError, match=r"open in another program.*ja\.csv"):
            write_atomically(path, b"new")
        assert [*tmp_path.iterdir()] == [path] and path.read_bytes() == b"old"
        threading.Timer(0.05, open_file.close).start()
        write_atomically(path, b"new")
    assert path.read_bytes() == b"new"
