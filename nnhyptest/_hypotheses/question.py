"""What is to be tested."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .._base.errors import ArgumentError, NNHypTestError, check_choice
from .._base.seeds import Key
from .._base.text import listed, suggestion
from .._base.wording import Text
from .._design import Design, Term
from .._design.formula import loosely, term_name


@dataclass(frozen=True)
class Question:
    """One row of a table: a hypothesis about a term, a group of them, or a pair."""

    hypothesis: str
    label: str
    positions: tuple[int, ...]
    is_pair: bool = False

    @property
    def kind(self) -> str:
        """The hypothesis, or "pair"."""
        return "pair" if self.is_pair else self.hypothesis

    def terms(self, design: Design) -> tuple[Term, ...]:
        return tuple(design.terms[position] for position in self.positions)

    def is_single(self, design: Design) -> bool:
        """Whether it is of one term, which has an effect."""
        return not self.positions[1:] and not design.terms[self.positions[0]].block

    def is_unreplicated(self, design: Design) -> bool:
        return any(map(design.is_unreplicated, self.terms(design)))

    def is_of_lines(self, design: Design) -> bool:
        """Whether it asks for the association of terms that the user has stated to be lines."""
        covariates = (design.covariates[f] for term in self.terms(design) for f in term.covariates)
        are_lines = [covariate.written.wrapper == "lin" for covariate in covariates]
        is_one_each = len(are_lines) == len(self.positions)
        return self.hypothesis == "association" and is_one_each and all(are_lines)

    def key(self, root: Key) -> Key:
        return root.child(self.kind, len(self.positions), *self.positions)


def questions(
    design: Design, hypotheses: Any, terms: Any, offered: Iterable[str]
) -> list[Question]:
    """Every test that applies, by hypothesis and then by term, in the order asked for."""
    asked = as_list(hypotheses, "hypotheses")
    for hypothesis in asked:
        if hypothesis == "interaction" and hypothesis not in offered:
            raise ArgumentError(Text("The paper has no test of interaction. Use {method='wild'}."))
        check_choice("A hypothesis", hypothesis, list(offered))
    groups, pairs = _subjects(design, terms)
    if pairs and "interaction" not in asked:
        raise ArgumentError(
            f"{min(pairs)!r} is a pair, and its only test is of interaction. Ask for the "
            "hypothesis 'interaction'."
        )
    found = [
        Question(hypothesis, label, positions, label in pairs)
        for hypothesis in dict.fromkeys(asked)
        for label, positions in groups.items()
        if (
            hypothesis == "interaction"
            if label in pairs
            else _applies(design, hypothesis, positions)
        )
    ]
    if not found:
        raise ArgumentError(
            f"There is no test of {' or '.join(asked)} for {listed(groups)}. Nonlinearity needs a "
            "number with three or more values, and interaction needs another term.",
            *["Absorbed factors leave nothing of a term that they determine."]
            * bool(design.absorbed),
        )
    return found


def _applies(design: Design, hypothesis: str, positions: tuple[int, ...]) -> bool:
    if hypothesis == "nonlinearity":
        terms = (design.terms[position] for position in positions)
        return any(term.can_curve and design.bends_within(term) for term in terms)
    if hypothesis == "association":
        return not design.absorbed.issuperset(positions)
    return len(positions) < len(design.terms)


def as_list(names: Any, what: str) -> list[Any]:
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not names:
        raise ArgumentError(f"{what} is empty. Name at least one.")
    return names


def _subjects(design: Design, terms: Any) -> tuple[dict[str, tuple[int, ...]], set[str]]:
    """Each label's positions, and the labels that are of pairs."""
    if terms is None or isinstance(terms, Mapping):
        return groups_of(design, terms), set()
    found = [each for name in as_list(terms, "terms") for each in term_or_pairs(design, name)]
    groups: dict[str, tuple[int, ...]] = {}
    for each in found:
        label, positions = label_of(each), tuple(term.position for term in each)
        if groups.setdefault(label, positions) != positions:
            raise ArgumentError(f"Two tests would be named {label!r}. Ask for them separately.")
    return groups, {label_of(each) for each in found if len(each) == 2}


def label_of(terms: Iterable[Term]) -> str:
    return ":".join(term.name for term in terms)


def term_or_pairs(design: Design, name: object) -> list[tuple[Term, ...]]:
    """A term; or else the pairs of ``"a:b"``, ``"a:."`` or ``".:."``, in the formula's order."""
    if not isinstance(name, str) or ":" not in name:
        return [(find_term(design, name),)]
    with suppress(ArgumentError):
        term = find_term(design, name)
        if any(":" in design.covariates[f].name for f in term.covariates):  # unlike a in "a:a"
            return [(term,)]
    readings, refusals = [], []
    for at in (at for at, letter in enumerate(name) if letter == ":"):
        try:
            readings.append([_side(design, side.strip()) for side in (name[:at], name[at + 1 :])])
        except ArgumentError as error:
            refusals.append(error)
    if not readings and len(refusals) == 1:
        raise refusals[0]
    if len(readings) != 1:
        raise ArgumentError(
            f"{name!r} is neither a term nor one pair of terms. Only two can be tested together; "
            "put a name that holds a colon in backticks."
        )
    first, second = readings[0]
    positions = sorted({(min(a, b), max(a, b)) for a in first for b in second if a != b})
    if not positions:
        raise ArgumentError(f"{name!r} names no pair of two different terms.")
    return [(design.terms[a], design.terms[b]) for a, b in positions]


def _side(design: Design, name: str) -> Iterable[int]:
    return range(len(design.terms)) if name == "." else [find_term(design, name).position]


def groups_of(design: Design, terms: Any) -> dict[str, tuple[int, ...]]:
    """From all terms, a list of some, or a dict of groups: each label's positions."""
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
            f"A term is named by text, not by {name!r}.",
            Text("For a joint test, pass {terms=group}.", group={"label": ["a", "b"]}),
        )
    known = {design.covariates[f].name: term for term in design.terms for f in term.covariates}
    known |= {term.name: term for term in design.terms}
    for term in design.terms:  # "dose" for log(dose)
        expression = design.covariates[term.covariates[0]].written.expression
        if expression.logarithm and len(expression.variables) == 1:
            known.setdefault(expression.variables[0], term)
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
