import itertools

import numpy as np
import pytest

from labelquorum.stats import tables
from labelquorum.stats.describe import describe
from labelquorum.stats.forecast import GUESSWORK
from tests.support.votes import as_classes, rows_of, simulate


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_the_exact_curve_is_that_of_enumerating_every_ballot(classes):
    chances = np.array([0.55] + [0.45 / (classes - 1)] * (classes - 1))
    for point in tables.voting_curve(0.55, classes=classes).curve[:6]:
        right = 0.0
        for ballot in itertools.product(range(classes), repeat=point.voters):
            counts = np.bincount(ballot, minlength=classes)
            right += chances[list(ballot)].prod() * (counts[0] == counts.max()) / (counts == counts.max()).sum()
        assert point.exact == pytest.approx(right)


def test_blind_spots_set_a_ceiling():
    found = tables.voting_curve(0.8, target=0.95, blind_share=0.03, half_blind_share=0.1)
    assert found.ceiling == pytest.approx(1 - 0.03 - 0.1 / 2)
    assert found.curve[2].exact == pytest.approx(0.896 * 0.87 + 0.05)
    assert found.voters_needed is None
    assert "No number of annotators" in found.sentence


@pytest.mark.parametrize(
    ("accuracy", "target", "needed", "words"),
    [
        (0.8, 0.95, 7, "7 annotators"),
        (0.96, 0.95, 1, "1 annotator "),
        (1.0, 1.0, 1, "1 annotator "),
        (0.99, 1.0, None, "No number"),
        (0.52, 0.95, None, "more than 99"),
        (0.5, 0.6, None, "levels off at 50.0%"),
        (0.0, 0.6, None, "levels off at 0.0%"),
    ],
)
def test_voters_needed(accuracy, target, needed, words):
    found = tables.voting_curve(accuracy, target)
    assert found.voters_needed == needed
    assert words in found.sentence


@pytest.mark.parametrize(("voters", "classes"), [(2, 2), (2, 5), (3, 2), (3, 5), (6, 4)])
def test_few_votes_foretell_what_nine_independent_voters_deliver(voters, classes):
    table = simulate([0.65] * voters, 20_000, classes)[0]
    found = tables.voter_forecast(table, half_blind_share=0 if voters < 4 else None)
    assert found.curve[8].exact == pytest.approx(tables.voting_curve(0.65, classes=classes).curve[8].exact, abs=0.02)


def test_guesswork_is_measured_from_four_votes_and_assumed_before():
    table = np.hstack([simulate([0.9] * 5, 8_000)[0], simulate([0.5] * 5, 2_000, seed=1)[0]])
    five, three = tables.voter_forecast(table), tables.voter_forecast(table[:3])
    assert (five.half_blind_share, five.voter_accuracy) == pytest.approx((0.2, 0.9), abs=0.03)
    assert "assum" not in " ".join([five.sentence, *five.assumptions])
    assert "This assumes" in three.sentence
    assert any("assuming that such items cause 40% of the disagreement" in note for note in three.assumptions)


@pytest.mark.parametrize(("voters", "classes"), [(2, 2), (2, 5), (3, 2), (3, 5)])
def test_the_assumed_guesswork_causes_a_fixed_part_of_the_disagreement(voters, classes):
    figures = describe(as_classes(simulate([0.8] * voters, 2_000, classes)[0]))
    assert figures.forecast.ceiling == pytest.approx(1 - GUESSWORK * (1 - figures.agreement.pairwise.value))


@pytest.mark.parametrize(("voters", "classes"), [(2, 2), (3, 2), (3, 4)])
def test_the_assumption_brings_the_forecast_closer_where_items_differ_in_difficulty(voters, classes):
    parts = [simulate([p] * 9, 2_000, classes, seed=seed) for seed, p in enumerate([0.98, 0.9, 0.8, 1 / classes])]
    table, truth = np.hstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
    delivered = (np.argmax([(table == code).sum(axis=0) for code in range(classes)], axis=0) == truth).mean()
    assumed, best_case = (tables.voter_forecast(table[:voters], half_blind_share=share) for share in (None, 0))
    assert abs(assumed.curve[8].exact - delivered) < abs(best_case.curve[8].exact - delivered) / 2


def test_no_disagreement_means_no_guesswork():
    found = tables.voter_forecast(simulate([1.0] * 2, 50)[0])
    assert (found.half_blind_share, found.voters_needed) == (0, 1)
    assert "assumes" not in found.sentence


def test_the_assumption_leaves_room_for_a_stated_blind_share():
    found = tables.voter_forecast(simulate([0.6] * 3, 500)[0], blind_share=0.9)
    assert (found.blind_share, found.half_blind_share) == pytest.approx((0.9, 0.1))


@pytest.mark.parametrize("blind_share", [None, 0.0])
def test_gold_overrides_the_assumption(blind_share):
    table, truth = simulate([0.8] * 3, 20_000)
    found = describe(as_classes(table, gold=truth), blind_share=blind_share).forecast
    assert found.curve[8].exact == pytest.approx(tables.voting_curve(0.8).curve[8].exact, abs=0.015)
    assert "assum" not in " ".join([found.sentence, *found.assumptions])


def test_only_gold_or_the_settings_give_a_blind_share():
    table, truth = simulate([0.85] * 3, 5_000)
    table[:, :500] = 1 - truth[:500]
    evidence, delivered = as_classes(table, gold=truth), ((table.mean(axis=0) > 0.5) == truth).mean()
    assert describe(as_classes(table)).forecast.blind_share == 0
    assert describe(evidence).forecast.curve[2].exact == pytest.approx(delivered)
    assert describe(evidence, half_blind_share=0).forecast.blind_share == pytest.approx(0.1, abs=0.025)
    stated = describe(evidence, blind_share=0.02, half_blind_share=0.1).forecast
    assert (stated.blind_share, stated.half_blind_share, stated.ceiling) == pytest.approx((0.02, 0.1, 0.93))


def test_gold_shows_that_hard_items_are_not_guesswork():
    (easy, easy_truth), (hard, hard_truth) = simulate([0.97] * 7, 3_000), simulate([0.68] * 7, 3_000, seed=1)
    table, truth = np.hstack([easy, hard]), np.concatenate([easy_truth, hard_truth])
    delivered = ((table.mean(axis=0) > 0.5) == truth).mean()
    without, checked = (describe(as_classes(table, gold=gold)).forecast.curve[6].exact for gold in (None, truth))
    assert without < delivered - 0.05
    assert checked == pytest.approx(delivered, abs=0.005)


@pytest.mark.parametrize(("voters", "recall"), [(2, 0.6), (2, 0.9), (3, 0.7)])
def test_objects_that_everyone_missed_are_allowed_for(voters, recall):
    table = (np.random.default_rng(0).random((voters, 20_000)) < recall).astype(float)
    found = describe(as_classes(table[:, table.any(axis=0)], absent=0), half_blind_share=0).forecast
    assert found.voter_accuracy == pytest.approx(recall, abs=0.01)


@pytest.mark.parametrize("with_gold", [False, True])
def test_labels_that_nobody_gave_do_not_flatter_the_forecast(with_gold):
    table, truth = simulate([0.8] * 3, 300)

    def with_unused(decisions):
        wide, gold = np.pad(table, ((0, 0), (0, decisions))), np.pad(truth, (0, decisions))
        label = rows_of(wide)[0]["unit"] // 300
        evidence = as_classes(wide, group=label, group_names=tuple("abcdefghijk"), gold=gold if with_gold else None)
        return describe(evidence).forecast

    assert with_unused(3_000) == with_unused(0)
    assert with_unused(3_000).curve[0].exact < 0.85


def test_too_few_items_or_impossible_shares_give_a_reason():
    table = simulate([0.8] * 3, 30)[0]
    assert "there are 9" in tables.voter_forecast(table[:, :9]).reason
    assert "more than 1" in describe(as_classes(table), blind_share=0.6, half_blind_share=0.6).forecast.reason
