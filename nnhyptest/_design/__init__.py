"""A formula and a table, turned into checked arrays. Everything above trusts them."""

from .blocks import Block
from .dataset import Dataset, read_dataset
from .design import Design, make_design
from .order import in_order
from .responses import Response
from .table.columns import Column
from .table.tables import as_frame
from .terms import Covariate, Term

__all__ = [
    "Block",
    "Column",
    "Covariate",
    "Dataset",
    "Design",
    "Response",
    "Term",
    "as_frame",
    "in_order",
    "make_design",
    "read_dataset",
]
