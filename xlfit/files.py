"""Writing a file so that it is either old or new, never half, and never behind the back of someone who has it open."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from xlfit.errors import InputError
from xlfit.text import Text, sentences

# Beside a file that they have open, Excel and WPS, LibreOffice, and WPS on Linux and macOS keep one of these.
_LOCK_FILES = ("~${}", ".~lock.{}#", ".~{}")

_READ_ONLY = Text(
    "{path} is read-only, so it was left alone. Make it writable, or write somewhere else.",
    "{path} 是只读文件，未作改动。请取消只读，或写到别处。",
)
_LOCKED = Text(
    "{path} is open in a spreadsheet program, so it was left alone. Close it there and try again. "
    "If it is not open, delete the hidden file {lock} beside it.",
    "{path} 已在电子表格程序中打开，未作改动。请关闭后重试。若并未打开，请删除同一文件夹中的隐藏文件 {lock}。",
)
_EXISTS = Text("{path} exists already and may hold someone’s work.", "{path} 已存在，其中可能有填好的内容。")
_FORCE = Text("Write somewhere else, or replace it with --force.", "请写到别处，或用 --force 覆盖。")
_RENAME = Text("Name another with {option}, or delete it.", "请用 {option} 另取名称，或先删除它。")
IN_USE = Text(
    "{path} is open in another program, such as Excel, so it was left alone. Close it there and try again.",
    "{path} 已在其他程序（如 Excel）中打开，未作改动。请关闭后重试。",
)


def in_the_way(path: Path, option: str) -> InputError:
    """The refusal to replace a file that xlfit did not write, or that was edited since. The `option` is the cure."""
    cure = _FORCE if option == "--force" else _RENAME.format(option=option)
    return InputError(sentences([_EXISTS.format(path=path), cure]))


def check_writable(path: Path) -> None:
    """Raise InputError if there is a file that is read-only, or that a spreadsheet program has open."""
    if not path.is_file():
        return
    # An administrator may write anything, but should respect the mark too.
    if not os.access(path, os.W_OK) or not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise InputError(_READ_ONLY.format(path=path))
    for name in {path, path.resolve()} if path.is_symlink() else {path}:
        for pattern in _LOCK_FILES:
            lock = name.with_name(pattern.format(name.name))
            if os.path.lexists(lock):
                raise InputError(_LOCKED.format(path=path, lock=lock.name))


def write_atomically(
    path: Path, data: bytes, *, most_permissions: int = 0o777, last_check: Callable[[], object] | None = None
) -> None:
    """Replace `path` in one step. A link is followed, and an existing file's owner and permissions are kept.

    The file gets no permission beyond `most_permissions`. `last_check` is called when nothing is left but the step
    itself, and may raise to prevent it. Raises InputError for a file that is read-only or open elsewhere.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".xlfit-{os.urandom(8).hex()}.tmp")
    try:
        old = target.stat() if target.exists() else None
        permissions = (stat.S_IMODE(old.st_mode) if old else 0o666) & (most_permissions | stat.S_IWUSR)
        # A private file is private from its first byte on.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as stream:
            stream.write(data)
            if old:  # a power cut must not find the old content gone and the new not yet on the disk
                stream.flush()
                os.fsync(stream.fileno())
        if old and sys.platform != "win32":  # each as far as this user and this disk allow
            with suppress(OSError):
                os.chown(draft, -1, old.st_gid)
                os.chown(draft, old.st_uid, -1)
            with suppress(OSError):
                draft.chmod(permissions)
        if last_check:
            last_check()
        draft.replace(target)
    except OSError as error:
        # Windows says only "Access is denied" of replacing a file that some program has open.
        if sys.platform == "win32" and isinstance(error, PermissionError) and error.filename2 and target.is_file():
            raise InputError(IN_USE.format(path=path)) from None
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
