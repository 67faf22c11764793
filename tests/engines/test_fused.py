import platform

import kernels
import numpy as np
import pytest
from support import python

from nnhyptest._engines import processor
from nnhyptest._engines.fused import FusedEngine


@pytest.mark.parametrize("case", kernels.CASES, ids=kernels.name)
def test_the_kernel_agrees_with_the_torch_engine(case):
    kernels.assert_agrees_with_torch(FusedEngine(), case)


def test_a_diverging_network_neither_spoils_its_neighbours_nor_disappears():
    kernels.assert_divergence_is_contained(FusedEngine())


def test_pausing_for_ctrl_c_changes_nothing():
    problem = kernels.problem(kernels.CASES[3])
    whole = FusedEngine().train(*problem)
    np.testing.assert_array_equal(FusedEngine(work_per_call=1).train(*problem), whole)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it compiles for other x86 processors")
@pytest.mark.parametrize(
    ("features", "lanes"),
    [pytest.param("+avx,+avx2,+fma", 8, marks=pytest.mark.slow), ("+sse2", 4)],
)
@pytest.mark.slow
def test_narrower_vectors_agree_too_and_are_compiled_once(features, lanes, tmp_path):
    """Four lanes is also Arm's width."""
    if lanes > processor.lanes():
        pytest.skip("this processor's vectors are narrower")
    script = """
        import sys, kernels
        from nnhyptest._engines import fused, fused_kernel, simd
        for case in kernels.CASES[: int(sys.argv[1])]:
            kernels.assert_agrees_with_torch(fused.FusedEngine(), case)
        print(simd.LANES, sum(fused_kernel.train.stats.cache_misses.values()))
    """
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    assert python(script, 99, NUMBA_CACHE_DIR=str(tmp_path), **target) == f"{lanes} 1\n"
    assert python(script, 1, NUMBA_CACHE_DIR=str(tmp_path), **target) == f"{lanes} 0\n"
