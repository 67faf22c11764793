"""What is to be tested."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import ArgumentError, NNHypTestError, check_choice
from .._base.seeds import Key
from .._base.text import listed, suggestion
from .._design import Design, Term
from .._design.formula import loosely, term_name


@dataclass(frozen=True)
class Question:
    """One row of a table: a hypothesis about a term, or about a group of them."""

    hypothesis: str
    label: str
    positions: tuple[int, ...]

    def terms(self, design: Design) -> tuple[Term, ...]:
        return tuple(design.terms[position] for position in self.positions)

    def key(self, root: Key) -> Key:
        return root.child(self.hypothesis, len(self.positions), *self.positions)


def questions(
    design: Design, hypotheses: Any, terms: Any, offered: Iterable[str]
) -> list[Question]:
    """Every test that applies, by hypothesis and then by term, in the order asked for."""
    asked = as_list(hypotheses, "hypotheses")
    for hypothesis in asked:
        if hypothesis == "interaction" and hypothesis not in offered:
            raise ArgumentError("The paper has no test of interaction. Use method='wild'.")
        check_choice("A hypothesis", hypothesis, list(offered))
    groups = _groups(design, terms)
    found = [
        Question(hypothesis, label, positions)
        for hypothesis in dict.fromkeys(asked)
        for label, positions in groups.items()
        if _applies(design, hypothesis, positions)
    ]
    if not found:
        raise ArgumentError(
            f"There is no test of {' or '.join(asked)} for {listed(groups)}. Nonlinearity needs a "
            "number with three or more values, and interaction needs another term."
        )
    return found


def _applies(design: Design, hypothesis: str, positions: tuple[int, ...]) -> bool:
    if hypothesis == "nonlinearity":
        return any(design.terms[position].can_curve for position in positions)
    return hypothesis != "interaction" or len(positions) < len(design.terms)


def as_list(names: Any, what: str) -> list[Any]:
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not names:
        raise ArgumentError(f"{what} is empty. Name at least one.")
    return names


def _groups(design: Design, terms: Any) -> dict[str, tuple[int, ...]]:
    if terms is None:
        return {term.name: (term.position,) for term in design.terms}
    if not isinstance(terms, Mapping):
        found = (find_term(design, name) for name in as_list(terms, "terms"))
        return {term.name: (term.position,) for term in found}
    groups = {}
    for label in as_list(terms, "terms"):
        members = as_list(terms[label], f"The group {label!r}")
        groups[str(label)] = tuple(sorted({find_term(design, name).position for name in members}))
    return groups


def find_term(design: Design, name: object) -> Term:
    """By its name, or as a formula may write it: ``s(Wind)``, ``I(x^2)``, in backticks."""
    if not isinstance(name, str):
        raise ArgumentError(
            f"A term is named by text, not by {name!r}. For a joint test, pass a dict such as "
            "{'label': ['a', 'b']}."
        )
    known = {design.covariates[f].name: term for term in design.terms for f in term.covariates}
    known |= {term.name: term for term in design.terms}
    if name in known:
        return known[name]
    if len(loose := [key for key in known if loosely(key) == loosely(name)]) == 1:
        return known[loose[0]]
    try:
        return known[term_name(name, design.dataset.names)]
    except (NNHypTestError, ValueError, KeyError):
        names = [term.name for term in design.terms]
        raise ArgumentError(
            f"The formula has no term {name!r}. {suggestion(name, names, 'terms')}"
        ) from None
