import pytest

from alphabetkit.authoring.verdicts import Verdict
from alphabetkit.benchmarking.intervals import Interval


@pytest.mark.parametrize(
    ("gain", "control", "folds", "adds", "words"),
    [
        (
            (0.03, 0.01, 0.05),
            (0.04, 0.02, 0.06),
            19,
            True,
            "x adds to 3di: superfamily sensitivity +0.030, 95%",
        ),
        ((0.03, 0.01, 0.05), (0.04, 0.02, 0.06), 3, False, "cannot be told from 3 test folds"),
        ((0.03, 0.01, 0.05), (0.0, 0.0, 0.0), 19, False, "same settings without it, the gain is +0.000"),
        ((0.03, -0.01, 0.07), (0.04, 0.02, 0.06), 7, False, "cannot be told from 7 test folds: "),
        ((0.004, 0.001, 0.008), (0.04, 0.02, 0.06), 19, False, "nothing substantial (under 0.01) to 3di: "),
        ((0.0, -0.004, 0.004), (0.0, 0.0, 0.0), 19, False, "x adds nothing to 3di: "),
    ],
)
def test_a_gain_must_be_clear_large_enough_and_the_alphabets_own(gain, control, folds, adds, words):
    verdict = Verdict("x", "3di", Interval(*gain), Interval(*control), folds)
    assert verdict.adds == adds and words in str(verdict)


def test_a_set_that_cannot_tell_says_what_set_could():
    wide = Interval(0.02, -0.02, 0.06)
    assert "about 4 times the data: use a larger dataset, such as scope40" in str(
        Verdict("x", "3di", wide, wide, 9)
    )
    assert "scope40" not in str(Verdict("x", "3di", wide, wide, 9, structures=6000))
    nothing = Interval(0, -0.002, 0.002)
    saturated = str(Verdict("x", "3di", nothing, nothing, 9, found=0.97))
    assert "cannot be told" in saturated and "already finds 97%" in saturated
