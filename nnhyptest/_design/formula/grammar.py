"""R's grammar of expressions, from tokens to a tree. Python's differs at ``&``, ``!`` and ``:``."""

from collections.abc import Sequence

from ..._base.errors import FormulaError
from ..._base.text import shortened
from .names import Token
from .tree import BINARY, COMPARING, POWER, UNARY, Call, Constant, Dot, Name, Node

EXAMPLE = "as in 'y ~ x1 + s(x2)'"
_END = ("end", "")
_ALIASES = {
    **{"as.factor": "factor", "as.double": "as.numeric", "if_else": "ifelse"},
    **{"arcsinh": "asinh", "arcsin": "asin", "arctan": "atan", "ceil": "ceiling"},
    **{"maximum": "pmax", "minimum": "pmin", "where": "ifelse"},
}


def unreadable(formula: str, cause: str) -> FormulaError:
    return FormulaError(
        f"The formula {shortened(formula, 70)!r} cannot be read: {cause} Write it {EXAMPLE}."
    )


def parse(formula: str, found: Sequence[Token]) -> Node:
    """The tree of one side of `formula`. Parentheses stay in it, as calls of "("."""
    parser = _Parser(formula, [_END, *reversed(found)])
    tree = parser.expression()
    if parser.ahead[-1] != _END:
        raise unreadable(formula, f"{parser.ahead[-1][1]!r} is out of place.")
    return tree


class _Parser:
    def __init__(self, formula: str, ahead: list[Token]) -> None:
        self.formula, self.ahead = formula, ahead

    def takes(self, sign: str) -> bool:
        if found := self.ahead[-1] == ("operator", sign):
            self.ahead.pop()
        return found

    def expression(self, least: int = 0) -> Node:
        """As far as the operators have a precedence of at least `least`."""
        left, compared = self.operand(), False
        while self.ahead[-1][0] == "operator" and BINARY.get(self.ahead[-1][1], -1) >= least:
            sign = self.ahead.pop()[1]
            own = BINARY[sign]
            if compared and own == COMPARING:
                raise FormulaError("Comparisons cannot be chained. Write I(1 < x & x < 3).")
            compared = own == COMPARING
            left = Call(sign, (left, self.expression(own + (own != POWER))))
        return left

    def operand(self) -> Node:
        match self.ahead.pop():
            case ("name" | "quoted" as kind, text):
                return Name(text, kind == "quoted")
            case ("number", text):
                digits = text.removesuffix("L")
                whole = digits.isdigit() and len(digits) < 300
                return Constant(int(digits) if whole else float(digits))
            case ("string", text):
                return Constant(text[1:-1])
            case ("dot", _):
                return Dot()
            case ("function", text):
                return self.call(text.rpartition("::")[2].removeprefix("np."))
            case ("operator", "("):
                inner = self.expression()
                self.close()
                return Call("(", (inner,))
            case ("operator", sign) if sign in UNARY:
                return Call(sign, (self.expression(UNARY[sign]),))
            case ("keyword", text):
                raise unreadable(self.formula, f"'{text} =' is out of place; to compare, use '=='.")
            case (_, text):
                found = f"found {text!r}" if text else "the expression ended"
        raise unreadable(self.formula, f"expected a term, but instead {found}.")

    def call(self, function: str) -> Call:
        arguments, options = [], []
        self.takes("(")
        while self.ahead[-1] != ("operator", ")"):
            if self.ahead[-1][0] == "keyword":
                option = self.ahead.pop()[1]
                self.takes("=")
                options.append((option, self.expression()))
            else:
                arguments.append(self.expression())
            if not self.takes(","):
                break
        self.close()
        return Call(_ALIASES.get(function, function), tuple(arguments), tuple(options))

    def close(self) -> None:
        if not self.takes(")"):
            text = self.ahead[-1][1]
            cause = f"{text!r} is out of place." if text else "a parenthesis is not closed."
            raise unreadable(self.formula, cause)
