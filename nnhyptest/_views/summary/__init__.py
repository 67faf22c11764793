"""The summary: its content as data, and its forms as text, HTML and LaTeX."""

from dataclasses import dataclass

from .content import summarise
from .html import as_html
from .latex import as_latex
from .tables import Content
from .text import as_text


@dataclass(frozen=True, repr=False)
class Summary:
    """What :meth:`Result.summary` returns. It prints itself, and in a notebook shows as HTML."""

    _content: Content

    def __repr__(self) -> str:
        return as_text(self._content)

    def to_html(self) -> str:
        """The summary as an HTML fragment."""
        return as_html(self._content)

    def to_latex(self) -> str:
        """The summary as a LaTeX fragment. It needs the package ``booktabs``."""
        return as_latex(self._content)

    def _repr_html_(self) -> str:
        return self.to_html()


__all__ = ["Summary", "summarise"]
