"""The null hypotheses, and their fits."""

from .._base.arrays import Array
from .._design import Term
from .._null import orthogonalisation
from .._null.lines import lines
from .._null.null_model import Entry
from .._null.partial import Nuisance, own_basis
from .._null.residual_null import ResidualNull
from .._null.sample import GivenOthers, Sample
from .curves import Axis
from .question import Question

# The linear predictor under each, with x the tested term and g any function of the others.
HYPOTHESES = {
    "association": "g(others)",
    "nonlinearity": "b x + g(others)",
    "interaction": "s(x) + g(others)",
}


def fit_null(sample: Sample, question: Question) -> ResidualNull:
    """That of association holds x's line too, since the line has a test of its own."""
    if question.hypothesis != "interaction":
        return lines(sample, question.terms(sample.design)).beyond
    key = question.key(sample.key)
    with sample.lock(key):
        if key not in sample.shared:
            sample.shared[key] = fit_alone(
                sample, question, "apart" if question.is_pair else "additively"
            )
    return sample.shared[key]


def fit_alone(sample: Sample, question: Question, enter: Entry) -> ResidualNull:
    """Without columns to be estimated beside it. Each of a pair is fitted by all other terms, its
    partner among them."""
    terms = question.terms(sample.design)
    null, key = sample.null(terms, enter), question.key(sample.key)
    fit = sample.fit_null(null, sample.response, key, spares_outlying=True)
    sides = [sample.given_others(each) for each in (zip(terms) if question.is_pair else [terms])]
    x, none = GivenOthers.joined(sides), own_basis(null.inputs[:, :0])
    nuisance = Nuisance(sample, terms, fit, x, [], none, none.penalty, none.matrix)
    if enter == "not at all":
        nuisance.controls.extend(orthogonalisation.along_fit(fit, x))
        nuisance.controls.extend(orthogonalisation.of_blocks(sample, terms, x))
    if question.is_pair and len(nuisance.others):
        others = sample.clipped[:, nuisance.others]
        nuisance.controls.append(orthogonalisation.of_pair(sample, sides[0], sides[1], others))
    projection = nuisance.projection(response := nuisance.efficient)
    return ResidualNull.of(nuisance, nuisance.partial(response, projection), projection)


def sides(sample: Sample, null: ResidualNull, pair: tuple[Term, ...]) -> tuple[Array, Array]:
    """``(inputs, rows)`` of each of a pair: what all other terms leave of it."""
    count, both = sample.n_inputs(pair[0]), null.unexplained().T
    return both[:count], both[count:]


def axis(sample: Sample, null: ResidualNull, term: Term) -> Axis:
    return Axis(term.standardised, sample.clipped_axis(term)[:, 0].astype(float), null.weights)
