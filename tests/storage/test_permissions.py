"""Saving opens a file to nobody new, and a place that is out of reach gets our message."""

import errno
import io
import os
import stat

import numpy as np
import pytest
from click.testing import CliRunner
from support import fitted, quick, small

import nnhyptest as nh
from nnhyptest._cli import main


@pytest.fixture(scope="module")
def result():
    return quick("y ~ a", small())


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("kept", [0o600, 0o640, 0o666], ids=oct)
def test_a_file_and_its_draft_keep_the_mode(kept, result, tmp_path, monkeypatch):
    (path := tmp_path / "result").touch()
    path.chmod(kept)
    (link := tmp_path / "link").symlink_to(path)
    drafts, write = set(), np.lib.format.write_array

    def watched(*arguments, **options):
        drafts.update(map(mode, tmp_path.glob(".*")))
        write(*arguments, **options)

    monkeypatch.setattr(np.lib.format, "write_array", watched)
    result.save(link)
    assert drafts == {kept} and mode(path) == kept and link.is_symlink()


def test_a_new_file_has_the_usual_mode(result, tmp_path):
    (usual := tmp_path / "usual").touch()
    result.save(path := tmp_path / "result")
    assert mode(path) == mode(usual)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")
def test_the_group_is_kept_or_else_loses_its_rights(result, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (path := tmp_path / "result").touch(0o640)
    os.chown(path, 1234, 1234)
    result.save(path)
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == (1234, 1234, 0o640)
    monkeypatch.setattr(os, "fchown", refuse)
    result.save(path)
    assert mode(path) == 0o600


def test_a_pipe_is_not_replaced(result, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with pytest.raises(nh.NNHypTestError, match="not a file"):
        result.save(path)
    assert path.is_fifo()


@pytest.fixture
def shut(tmp_path, monkeypatch):
    """A folder that cannot be entered. It is mocked, because root enters any."""
    (folder := tmp_path / "shut").mkdir()

    def guarded(function):
        def call(path, *arguments, **options):
            if str(path).startswith(f"{folder}/"):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            return function(path, *arguments, **options)

        return call

    for name in ("stat", "lstat", "open", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr(io, "open", guarded(io.open))
    return folder


@pytest.mark.parametrize("name", ["file", "below/file"])
def test_a_folder_that_cannot_be_entered(name, shut, result, tmp_path):
    for use in (result.save, nh.load, lambda path: fitted("y ~ a", small()).test(checkpoint=path)):
        with pytest.raises(nh.NNHypTestError, match="Permission denied"):
            use(shut / name)
    small().to_csv(data := tmp_path / "data.csv")
    commands = [["test", str(data), "y ~ a", flag] for flag in ("--save", "--checkpoint")]
    for command in (*commands, ["demo", "--report"]):
        done = CliRunner().invoke(main, [*command, str(shut / name)])
        assert done.exit_code == 2 and "Permission denied" in done.stderr


def test_data_in_a_folder_that_cannot_be_entered(shut):
    done = CliRunner().invoke(main, ["test", str(shut / "data.csv"), "y ~ a"])
    assert done.exit_code == 2 and "Permission denied" in done.stderr


def test_a_loop_of_links(result, tmp_path):
    (path := tmp_path / "loop").symlink_to(path)
    with pytest.raises(nh.NNHypTestError, match="could not be written"):
        result.save(path)
