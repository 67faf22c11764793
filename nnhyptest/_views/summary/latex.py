"""The summary as a LaTeX fragment, with booktabs' rules."""

import itertools
import re
import unicodedata

from .tables import Column, Content, Table

LONGEST_NAME = 20  # with a longer one, the names wrap
SHORT_TEXT, LONGEST_TEXT = 12, 24  # text between them wraps only beside many columns
MOST_COLUMNS = 5
OPENING = r"\begingroup\raggedright\small\setlength{\tabcolsep}{4pt}"
# pdflatex has accents as text, but these only in mathematics.
_SYMBOLS = (
    {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
    | {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
    | {"λ": "lambda", "Λ": "Lambda", "≤": "le", "≥": "ge", "≠": "ne", "≈": "approx"}
)
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{MINUS SIGN}": r"\ensuremath{-}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        # At the start of a row, these would be read as part of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def as_latex(content: Content) -> str:
    parts = [
        rf"\noindent Call: \texttt{{{escape(content.shown_call)}}}",
        *map(_table, content.tables),
    ]
    remarks = [f"Note: {note}" for note in content.spelt(content.notes)]
    remarks += [f"Warning: {warning}" for warning in content.spelt(content.warnings)]
    parts.append(
        "\\medskip\\noindent\n" + "\\\\\n".join(map(escape, content.spelt(content.facts) + remarks))
    )
    return "\n\n".join([OPENING, *parts, "\\endgroup"]) + "\n"


def _cell(column: Column, row: int) -> str:
    cell = column.cells[row]
    if column.is_text:
        # Unlike \raggedright, this leaves alone the line break that ends the row.
        return rf"\rightskip=0pt plus 4em\relax {escape(cell)}"
    if cell in ("", "NA"):
        return cell
    cell = cell.replace("Inf", r"\infty")
    cell = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", cell).replace("<=", r"\le")
    code = column.codes[row].replace(".", r"\cdot") if column.codes else ""
    return f"${cell}$" + (rf"\rlap{{$^{{{code}}}$}}" if code else "")


def _alignment(column: Column, n_columns: int) -> str:
    if not column.is_text:  # with room for the significance codes, which hang to the right
        return r"r@{\hspace{1.7em}}" if column.codes else "r"
    longest = max(map(len, column.cells))
    if longest > LONGEST_TEXT:
        return "p{10em}"
    return "p{6.5em}" if longest > SHORT_TEXT and n_columns > MOST_COLUMNS else "l"


def _table(table: Table) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    kinds = (_alignment(column, len(table.columns)) for column in table.columns)
    is_long = max(map(len, table.names)) > LONGEST_NAME
    names, ragged = ("p{9em}", r"\raggedright ") if is_long else ("l", "")
    lines = [rf"\medskip\noindent\textbf{{{escape(table.title)}}}\par\nopagebreak\smallskip"]
    lines += [rf"\noindent\begin{{tabular}}{{{names}{''.join(kinds)}}}", r"\toprule"]
    if any(column.group for column in table.columns):
        groups = itertools.groupby(table.columns, lambda column: column.group)
        spans = (rf"\multicolumn{{{len(list(members))}}}{{c}}{{{g}}}" for g, members in groups)
        lines.append(row(["", *spans]))
    lines += [row(["", *(escape(column.heading) for column in table.columns)]), r"\midrule"]
    for at, name in enumerate(table.names):
        lines.append(row([ragged + escape(name), *(_cell(column, at) for column in table.columns)]))
    lines += [r"\bottomrule", r"\end{tabular}\par\smallskip"]
    lines += [rf"\par\noindent{{\footnotesize {escape(text)}}}" for text in table.legend]
    return "\n".join(lines)
