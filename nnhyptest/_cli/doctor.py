"""What this machine offers the package, and how to get the rest."""

import platform
from importlib.util import find_spec

from .._additive import choose_backend
from .._base.errors import BackendError
from .._base.threads import available_cores
from .._engines import processor
from .._engines.triton_version import check_triton
from .._version import __version__

EXTRAS = {
    "Dask": ("dask", ["distributed"]),
    "PLINK's files": ("files", ["bed_reader"]),
    "Excel, Parquet, .rds, SPSS and SAS": ("files", ["openpyxl", "pyarrow", "rdata", "pyreadstat"]),
}


def findings() -> dict[str, str]:
    architecture, name, _ = processor.target()
    found = {
        "nnhyptest": f"{__version__}, on Python {platform.python_version()}",
        "R and mgcv": _r(),
        "Compiler target": f"{architecture} ({name}), {processor.lanes()} networks a vector",
        "Cores": str(available_cores()),
        "GPU": _gpu(),
    }
    for what, (extra, modules) in EXTRAS.items():
        is_there = all(map(find_spec, modules))
        found[what] = "found" if is_there else f"missing. Run: pip install 'nnhyptest[{extra}]'"
    return found


def _r() -> str:
    try:
        return choose_backend("mgcv").description
    except BackendError as error:
        return f"missing, so statsmodels' GAM is used. {error}"


def _gpu() -> str:
    import torch

    if not torch.cuda.is_available():
        cause = "finds none" if torch.backends.cuda.is_built() else "was built without CUDA"
        return f"none: torch {torch.__version__} {cause}. The CPU serves for every test."
    try:
        check_triton()
    except BackendError as error:
        return f"{torch.cuda.get_device_name()}; {error}"
    return f"{torch.cuda.get_device_name()}; Triton found"
