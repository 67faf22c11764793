"""Where the paper's tests give false positives."""

import numpy as np

from ..._base.text import listed
from ..._design import Response
from ..._null.study import Study
from ..question import Question

# An out-of-fold R-squared is taken as real above the first plus the second over the rows. By chance
# that happens to about 1 input in 500.
NOTICEABLE = (0.01, 8.0)


def about_assumptions(study: Study, questions: list[Question]) -> list[str]:
    response, family, warnings = study.response, study.response.family, []
    noticeable = NOTICEABLE[0] + NOTICEABLE[1] / len(response.y)
    shares = {q.label: study.given_others(q.terms(study.design)).explained for q in questions}
    if dependent := [label for label, share in shares.items() if share > noticeable]:
        warnings.append(
            f"{listed(dependent)} can be predicted from the other terms (R-squared up to "
            f"{max(shares.values()):.2f}), and permuting an input then gives false positives."
        )
    basis = study.basis.of(study.effects)
    pearson = response.pearson(basis.fit(response).held_out(None))
    if not family.fixes_dispersion and pearson.std() > 1e-6 * response.pearson(response.flat).std():
        size = np.sqrt(abs(pearson))
        left = size - basis.fit(Response.gaussian(size)).held_out(None)
        if (left**2).mean() < (1 - noticeable) * size.var():
            warnings.append(
                "The residuals' spread depends on the inputs, and permutation then gives false "
                "positives."
            )
    if response.is_overdispersed(dispersion := float(np.mean(pearson**2))):
        warnings.append(
            f"The counts are overdispersed ({dispersion:.1f} times a Poisson's variance), and "
            "Poisson draws then give false positives."
        )
    return [f"{warning} Use method='wild'." for warning in warnings]
