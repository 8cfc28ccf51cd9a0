import numpy as np
import pytest

from labelquorum.errors import InputError
from labelquorum.stats import tables

NUMBERS = np.array([[0, 1, 1, np.nan], [0, 1, 0, 1], [np.nan, 1, 1, 1]])


@pytest.mark.parametrize(
    "table",
    [
        [[0, 1, 1, None], [0, 1, 0, 1], [None, 1, 1, 1]],
        [["no", "yes", "yes", None], ["no", "yes", "no", "yes"], [np.nan, "yes", "yes", "yes"]],
        [["no", "yes", "yes", np.nan], ["no", "yes", "no", "yes"], [np.nan, "yes", "yes", "yes"]],
        np.ma.masked_equal([[0, 1, 1, 9], [0, 1, 0, 1], [9, 1, 1, 1]], 9),
        NUMBERS * 256,
        NUMBERS - 3,
        NUMBERS / 10,
        np.asfortranarray(NUMBERS),
    ],
)
def test_any_form_of_a_table_gives_the_same(table):
    assert tables.krippendorff_alpha(table, "nominal").value == pytest.approx(4 / 7)
    assert tables.cohen_kappa(table[0], table[1]).value == pytest.approx(0.4)


def test_over_255_annotators_are_all_counted():
    assert tables.error_bounds((np.arange(1_000) < 300).astype(int)[:, None]).lower == pytest.approx(0.3)


def test_classes_that_were_never_used_count_if_named():
    assert tables.gwet_ac(NUMBERS, classes=5).value > tables.gwet_ac(NUMBERS).value
    assert (tables.error_bounds([[0], [1]]).upper, tables.error_bounds([[0], [1]], classes=3).upper) == (0.5, 1)


@pytest.mark.parametrize("table", [[[]], [[np.nan], [None]], [[1, 2, 3]]])
def test_no_overlap_gives_a_reason(table):
    found = [function(table) for function in (tables.fleiss_kappa, tables.gwet_ac, tables.intraclass_correlation)]
    found += [tables.krippendorff_alpha(table, "interval"), tables.error_bounds(table), tables.voter_forecast(table)]
    assert {figure.reason for figure in found} == {"No task has two votes."}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tables.krippendorff_alpha([1, 2], "nominal"), "annotators x units"),
        (lambda: tables.krippendorff_alpha(NUMBERS, "ordinary"), "nominal, ordinal"),
        (lambda: tables.krippendorff_alpha([["a"], ["b"]], "ordinal"), "as numbers"),
        (lambda: tables.fleiss_kappa([[1, 2], [1]]), "differ in length"),
        (lambda: tables.fleiss_kappa([[1, np.inf], [1, 1]]), "infinite"),
        (lambda: tables.fleiss_kappa([[{}], [{}]]), "numbers or strings"),
        (lambda: tables.cohen_kappa([1, 2], [1]), "one length"),
        (lambda: tables.error_bounds(NUMBERS, classes=1), "holds 2 classes"),
        (lambda: tables.accuracies([0], [0], {0: -1}), "above 0"),
        (lambda: tables.accuracies(["sick"], ["sick"], {"Sick": 9}), "'Sick'"),
        (lambda: tables.voting_curve(80), "from 0 to 1"),
        (lambda: tables.voting_curve(0.8, blind_share=0.6, half_blind_share=0.6), "more than 1"),
    ],
)
def test_bad_input_names_the_fix(call, words):
    with pytest.raises(InputError, match=words):
        call()
