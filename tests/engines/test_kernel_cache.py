"""The kernel's cache, tried on a copy of its sources that has one small function more."""

import importlib
import shutil
import sys
import types
from pathlib import Path

import pytest

import nnhyptest as nh

SMALL_KERNEL = """

@_cached
def constants():
    return ROWS + LINK_BOUND + BETA1
"""


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "copied"
    shutil.copytree(Path(nh.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    with (copy / "_engines" / "fused_kernel.py").open("a") as file:
        file.write(SMALL_KERNEL)
    return copy


def compiles(package):
    """Whether a fresh import of the copy compiles the function, and does not load it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        for name, folder in (("copied", package), ("copied._engines", package / "_engines")):
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__path__ = [str(folder)]
        # The copy must not register its operators with this process's numba.
        patch.setattr("numba.extending.overload", lambda *_, **__: lambda function: function)
        try:
            function = importlib.import_module("copied._engines.fused_kernel").constants
            assert function() == pytest.approx(function.py_func())
        finally:
            for name in [name for name in sys.modules if name.startswith("copied")]:
                del sys.modules[name]
    return bool(function.stats.cache_misses)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("_engines/simd.py", "_FUSE = ()"),
        ("_engines/network.py", "ADAM_MOMENTS = (0.5, 0.99)"),
        ("_base/losses.py", "LINK_BOUND = 1.0"),
    ],
)
def test_a_change_to_what_is_baked_in_compiles_afresh(file, line, package):
    assert compiles(package) and not compiles(package)
    with (package / file).open("a") as source:
        source.write(f"{line}\n")
    assert compiles(package)


@pytest.mark.parametrize("failing", ["tempfile.TemporaryFile", "os.replace"])
def test_it_runs_without_a_place_for_the_cache(failing, package, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(failing, refuse)
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        assert compiles(package)
