"""A save that fails keeps the old file."""

import os
import resource
import stat

import pytest

import lassodual as ld
from lassodual.cli import plotting
from lassodual.saving import replacing

MODEL = ld.lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 1.5)
WRITERS = {
    "instance": lambda path: ld.files.save(MODEL, path),
    "certificate": lambda path: ld.prove(MODEL).certificate.save(path),
    "picture": lambda path: plotting.save_path(ld.path(MODEL), path),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_full_disk_keeps_the_old_file(write, tmp_path):
    write(path := tmp_path / "old.svg")
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(ld.InputError, match=r"Cannot write .*old\.svg: File too large"):
            write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (old, ["old.svg"])


def test_ctrl_c_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "new"):
        raise KeyboardInterrupt
    assert not os.listdir(tmp_path)


def test_a_link_and_the_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(pipe) as file:
            file.write(b"new")
        assert reader.read() == b"new"
