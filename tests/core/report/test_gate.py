import pytest

from labelquorum.errors import InputError
from labelquorum.report.gate import Gate, failures
from labelquorum.report.headline import Headline
from labelquorum.stats.figures import Statistic

PETS = Headline("pet", Statistic(0.8), Statistic(0.6), Statistic(0.1))
NOTES = Headline("note", Statistic(0.9), Statistic(0.9), Statistic(reason="Free text has no classes."))


def test_a_figure_on_its_threshold_passes():
    assert failures(Gate(min_agreement=0.8, min_alpha=0.6, max_error_floor=0.1), [PETS]) == []


def test_each_missed_threshold_is_named():
    assert failures(Gate(min_agreement=0.85, min_alpha=0.7, max_error_floor=0.05), [PETS]) == [
        "pet: agreement is 0.8000, below 0.85.",
        "pet: alpha is 0.6000, below 0.7.",
        "pet: the error floor is 0.1000, above 0.05.",
    ]


def test_an_undefined_figure_fails_unless_its_control_is_not_checked():
    assert failures(Gate(max_error_floor=0.2), [PETS, NOTES]) == [
        "note: the error floor is undefined. Free text has no classes."
    ]
    assert failures(Gate(max_error_floor=0.2, controls=("pet",)), [PETS, NOTES]) == []


def test_a_project_with_nothing_to_measure_fails_any_threshold():
    assert failures(Gate(min_alpha=0), [])
    assert failures(Gate(), []) == []


def test_a_misspelt_control_is_refused():
    with pytest.raises(InputError, match="Use one of: pet"):
        failures(Gate(controls=("pets",)), [PETS])


@pytest.mark.parametrize("threshold", [80, -0.1, float("nan")])
def test_a_threshold_that_is_no_share_is_refused(threshold):
    with pytest.raises(InputError, match="from 0 to 1"):
        Gate(min_agreement=threshold)
