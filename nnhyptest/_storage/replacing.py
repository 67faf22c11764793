"""Replacing a file in one step, by a draft that nobody can read who could not read the file."""

import errno
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._base.errors import StorageError

ACCESS_LIST = "system.posix_acl_access"  # the attribute in which Linux keeps what setfacl sets


def real_path(path: Path) -> Path:
    """Without links. A loop of them is left for `open` to report, unlike in `Path.resolve`."""
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Whatever happens, `path` holds either its old content or all that the block wrote."""
    try:
        target = real_path(path)
        old = _status(target)
        draft = target.parent / f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.part"
        mode = 0o666 if old is None else old.st_mode & 0o600
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if old is not None and os.name == "posix":
                    _copy_access(target, old, file.fileno())
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise StorageError(
            f"{path} could not be written: {error.strerror}. What it held before is unchanged."
        ) from None


def _status(target: Path) -> os.stat_result | None:
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EINVAL, "It is a device or a pipe, and not a file")
    return status


def _copy_access(target: Path, old: os.stat_result, draft: int) -> None:
    """The owner, group, access list and mode, as far as this user and file system allow."""
    for owner in (old.st_uid, -1):  # only root can give a file away
        with suppress(OSError):
            os.fchown(draft, owner, old.st_gid)
            break
    mode = stat.S_IMODE(old.st_mode)
    if hasattr(os, "setxattr"):
        with suppress(OSError):
            os.removexattr(draft, ACCESS_LIST)  # inherited from the folder
    if os.fstat(draft).st_gid != old.st_gid:
        mode &= ~0o070 | mode << 3  # another group gets only what everyone has
    elif hasattr(os, "setxattr"):
        with suppress(OSError):
            os.setxattr(draft, ACCESS_LIST, os.getxattr(target, ACCESS_LIST))
    with suppress(OSError):  # a file system without modes
        os.fchmod(draft, mode)
