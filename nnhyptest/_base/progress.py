"""The progress bar of a long run."""

import warnings
from typing import Any

QUIET_SECONDS = 2.0  # a shorter run shows none


def progress_bar(total: int, unit: str, progress: bool | None, initial: int = 0) -> Any:
    """With `progress` as `None`, it shows only in a terminal or a notebook."""
    with warnings.catch_warnings(action="ignore"):  # of a notebook that has no widgets
        from tqdm.auto import tqdm

    return tqdm(
        total=total,
        initial=initial,
        unit=f" {unit}",
        leave=False,
        disable=None if progress is None else not progress,
        delay=0 if progress else QUIET_SECONDS,
    )
