import os
import stat

import pytest

from xlfit.errors import InputError
from xlfit.files import write_atomically


@pytest.mark.skipif(os.name == "nt", reason="Windows has neither these permissions nor links for every user")
def test_a_link_is_followed_and_permissions_are_kept(tmp_path):
    target, link = tmp_path / "marks.xlsx", tmp_path / "link.xlsx"
    target.write_bytes(b"old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert (link.is_symlink(), target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (True, b"new", 0o600)


def test_a_failure_names_the_file_and_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match="folder"):
        write_atomically(tmp_path / "folder", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_read_only_file_is_refused_with_the_cure_and_leaves_no_draft(tmp_path):
    target = tmp_path / "marks.xlsx"
    target.write_bytes(b"old")
    target.chmod(0o444)
    with pytest.raises(InputError, match=r"marks\.xlsx is read-only.*Make it writable"):
        write_atomically(target, b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"marks.xlsx": b"old"}


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can write for another user")
def test_the_owner_is_kept(tmp_path):
    target = tmp_path / "marks.xlsx"
    target.write_bytes(b"old")
    os.chown(target, 1234, 5678)
    write_atomically(target, b"new")
    assert (target.stat().st_uid, target.stat().st_gid) == (1234, 5678)
