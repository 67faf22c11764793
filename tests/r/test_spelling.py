"""Python's messages as R users read them. The rest of the R side is tested from R."""

import pytest

from nnhyptest._r.spelling import call_in_r, in_r


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("Use n_resamples=99, or method='wild'.", 'Use n_resamples = 99, or method = "wild".'),
        ("as with l2=[1e-4, 1e-2]", "as with l2 = c(1e-4, 1e-2)"),
        ("exponentiate=True gives ratios", "exponentiate = TRUE gives ratios"),
        ("see curve(), or effects(by=...)", "see nn_curve(), or nn_effects(fit, by = ...)"),
        ("test('interaction', terms='a:.')", 'nn_test(fit, "interaction", terms = "a:.")'),
        ("write I(x**2)", "write I(x^2)"),
        ("R's 'curve()' and 'rng=1' need rng=2", "R's 'curve()' and 'rng=1' need seed = 2"),
    ],
)
def test_messages_are_respelt_and_the_users_names_are_not(python, r):
    assert in_r(python) == r


def test_a_call_keeps_its_formula():
    call = """nh.fit('y ~ s(x, bs="tp")', family="gaussian", cluster="id")"""
    assert call_in_r(call) == 'nn_fit(y ~ s(x, bs="tp"), family = "gaussian", cluster = "id")'
