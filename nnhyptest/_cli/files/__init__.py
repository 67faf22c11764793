"""A data file as a table. Text stays text here: the design decides what each column holds."""

from .formats import read_candidates, read_table

__all__ = ["read_candidates", "read_table"]
