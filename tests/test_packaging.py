"""A wheel and a git URL each install outside the checkout, and run the demo without R."""

import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from support import ROOT

SOURCES = ["nnhyptest", "r_bridge", "pyproject.toml", "README.md", "LICENSE", ".gitignore"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        run(*git, *command)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """It is built from the source distribution, so that is tested too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def bare_environment(folder):
    """It borrows this environment's libraries, but not rpy2, the extras or this package."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    left_out = ("rpy2", "nnhyptest", "distributed", "pyarrow", "polars", "triton", "openpyxl")
    for library in Path(site.getsitepackages()[0]).iterdir():
        if not any(name in library.name for name in left_out) and library.suffix != ".pth":
            (packages / library.name).symlink_to(library)
    return folder / "bin"


def test_the_wheel_holds_the_r_sources_and_no_other_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert "nnhyptest/_embedded_r/r_bridge/gam.R" in names
    assert not any(name.endswith(("DESCRIPTION", ".Rd")) for name in names)
    assert all(name.startswith("nnhyptest") for name in names)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_it_installs_and_runs_the_demo_without_r(source, wheel, repository, tmp_path):
    programs = bare_environment(tmp_path / "environment")
    target = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(programs / "python", "-m", "pip", "install", "--no-index", "--no-build-isolation", target)
    options = {"cwd": tmp_path, "env": {"PATH": str(programs), "HOME": os.environ["HOME"]}}
    where = run(programs / "python", "-c", "import nnhyptest; print(nnhyptest.__file__)", **options)
    assert where.startswith(str(tmp_path))
    summary = " ".join(run(programs / "nnhyptest", "demo", **options).split())
    assert "111 used" in summary and "not mgcv; Wald tests" in summary
    assert "R and mgcv: missing" in run(programs / "nnhyptest", "doctor", **options)
