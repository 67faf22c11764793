from importlib.util import find_spec

import kernels
import numpy as np
import pytest
import torch
from support import fitted, python, small

import nnhyptest as nh
from nnhyptest._engines import Engines

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")


@needs_triton
def test_the_kernel_agrees_with_the_torch_engine_in_the_interpreter():
    script = """
        import kernels
        from nnhyptest._engines.gpu import TritonEngine
        engine, sizes = TritonEngine("cpu"), {"n_replicates": 2, "epochs": 2}
        for case in kernels.CASES:
            case = case | {"hidden": (17,), "batch_size": max(13, case["batch_size"])}
            kernels.assert_agrees_with_torch(engine, case, **sizes)
        kernels.assert_agrees_with_torch(engine, kernels.CASES[1], **sizes)  # of two layers
        kernels.assert_divergence_is_contained(engine, n_replicates=3, epochs=1)
        print("agreed")
    """
    assert python(script, TRITON_INTERPRET="1") == "agreed\n"


@needs_triton
@pytest.mark.parametrize("case", [kernels.CASES[0], kernels.CASES[10], kernels.CASES[17]])
def test_the_kernel_compiles_for_an_h100(case):
    import triton
    from triton.backends.compiler import GPUTarget

    from nnhyptest._engines import gpu, triton_kernel

    constants = gpu.constants(*kernels.problem(case | {"hidden": (40,)}))
    types = dict.fromkeys(triton_kernel.train.arg_names, "*fp32")
    types |= dict.fromkeys(("is_permuted", "permutations", "orders"), "*i32")
    types |= dict.fromkeys(("n_replicates", "n_rows", "n_steps", "batch_size"), "i32")
    types |= dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(triton_kernel.train, types, constants)
    compiled = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": 2})
    assert len(compiled.asm["cubin"]) > 1000


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("engine", ["torch", "fused"])
@pytest.mark.parametrize("case", kernels.CASES, ids=kernels.name)
def test_a_gpu_agrees_with_the_cpu(engine, case):
    kernels.assert_agrees_with_torch(Engines(engine, "cuda").of(None), case)


def test_a_gpu_that_is_not_there_is_a_clear_error():
    with pytest.raises(nh.NNHypTestError, match=r"'cuda:99' was asked for, but .*GPU.* Use 'cpu'"):
        fitted("y ~ a", small(), device="cuda:99")


@needs_triton
@pytest.mark.parametrize("version", ["3.0.0", "3.1.0+cf34004b8a"])
def test_a_triton_that_would_abort_is_refused(version, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    engines = Engines("fused", "cuda")
    monkeypatch.setattr("triton.__version__", "3.10.0")
    engines.check()
    monkeypatch.setattr("triton.__version__", version)
    Engines("torch", "cuda").check()
    for use in (engines.check, lambda: engines.of(None)):
        with pytest.raises(nh.NNHypTestError, match=r"needs Triton 3\.2 or later"):
            use()


@needs_triton
@pytest.mark.parametrize("lacking", ["shared memory", "registers"])
def test_a_kernel_that_does_not_fit_falls_back_to_torch(lacking, monkeypatch):
    from triton.runtime.errors import OutOfResources, PTXASError

    from nnhyptest._engines import gpu, triton_kernel

    launches = []

    def launch(*_, **__):
        launches.append(1)
        raise PTXASError() if lacking == "registers" else OutOfResources(2, 1, lacking)

    monkeypatch.setattr(triton_kernel.train, "run", launch)
    monkeypatch.setattr(gpu, "_too_large", set(), raising=False)
    problem = kernels.problem(kernels.CASES[0])
    with pytest.warns(nh.NNHypTestWarning, match="does not fit this GPU"):
        trained = [gpu.TritonEngine("cpu").train(*problem) for _ in range(2)]
    np.testing.assert_array_equal(trained, [Engines("torch").of(None).train(*problem)] * 2)
    assert len(launches) == 1


def test_auto_does_not_pick_the_untimed_kernel():
    assert (Engines("auto", "cuda").name, Engines("auto", "cpu").name) == ("torch", "fused")
