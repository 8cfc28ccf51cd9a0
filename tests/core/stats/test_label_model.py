import tracemalloc

import numpy as np
import pytest

from labelquorum import InputError, vote_labels
from labelquorum.stats.label_model.chances import posterior, posterior_without_each
from labelquorum.stats.label_model.confusions import dawid_skene, softmax
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import fit_labels
from labelquorum.stats.label_model.overlooking import fit_overlooking
from labelquorum.stats.label_model.shrunk import lean
from labelquorum.stats.label_model.votes import Votes

METHODS = ("auto", "majority", "dawid-skene")

# Dawid and Skene (1979), table 1: observer 1's three readings of each patient, then observers 2 to 5.
PATIENTS = """
111/1111 333/4334 112/2122 222/3121 222/3222 222/3322 122/2111 333/3433 222/2223
232/2223 444/4444 222/3343 111/1111 222/3212 121/1111 111/2111 111/1111 111/1111
222/2221 222/1322 222/2222 222/2221 222/3222 221/2222 111/1111 111/1111 232/2222
111/1111 111/1111 112/1121 111/1111 333/3233 111/1111 222/2222 222/3232 433/4343
221/2232 232/3233 333/3432 111/1111 111/1111 121/2111 232/2222 121/1111 222/2222
"""


def team(accuracies, *, units=600, classes=3, each=3, stuck=0, seed=0, shares=None):
    """Simulated votes and their truth. The first `stuck` annotators always answer 0."""
    rng = np.random.default_rng(seed)
    truth, unit = rng.choice(classes, units, p=shares), np.repeat(np.arange(units), each)
    annotator = rng.random((units, len(accuracies))).argsort(axis=1)[:, :each].ravel()
    wrong = (truth[unit] + rng.integers(1, classes, len(unit))) % classes
    code = np.where(rng.random(len(unit)) < np.array(accuracies)[annotator], truth[unit], wrong)
    return Votes(unit, annotator, np.where(annotator < stuck, 0, code), len(accuracies), classes), truth


def consensus(votes, method="auto", gold=None):
    return decide(votes, fit_labels(votes, method, gold))


def accuracy(votes, truth, method="auto", gold=None):
    return (consensus(votes, method, gold).code == truth).mean()


def test_dawid_skene_reproduces_the_1979_paper():
    code = np.array([int(reading) - 1 for reading in PATIENTS if reading.isdigit()])
    votes = Votes(np.repeat(np.arange(45), 7), np.tile([0, 0, 0, 1, 2, 3, 4], 45), code, 5, 4)
    model = dawid_skene(votes, np.full(45, -1), smoothing=0)
    labels = "".join(str(code + 1) for code in softmax(model.scores(votes)).argmax(axis=0))
    assert labels == "142222132243121111222222112111131224233111212"
    assert np.exp(model.prior).round(2).tolist() == [0.40, 0.42, 0.11, 0.07]


@pytest.mark.parametrize("classes", [2, 4, 50])
def test_the_default_beats_a_plain_vote_on_an_uneven_team(classes):
    votes, truth = team([0.95, 0.95, 0.55, 0.5, 0.5, 0.5], classes=classes)
    plain = [np.bincount(row).argmax() for row in votes.code.reshape(-1, 3)]
    assert accuracy(votes, truth) > (plain == truth).mean() + 0.05


def test_annotators_who_always_give_one_answer_are_outvoted():
    votes, truth = team([0.9] * 7, classes=2, stuck=3)
    assert accuracy(votes, truth) > accuracy(votes, truth, "majority") + 0.08


def test_a_majority_is_not_overruled_for_being_rare():
    votes, _ = team([0.8] * 10, units=2000, classes=2, shares=[0.95, 0.05])
    rare_majority = votes.code.reshape(-1, 3).sum(axis=1) >= 2
    assert (consensus(votes).code[rare_majority] == 1).mean() > 0.99


def careful_team(rare, *, each=3, classes=2, overlooked=0.25, invented=0.01, people=4, units=3000):
    """Simulated votes of people who overlook the rare classes, and their truth. Class 0 is the common one."""
    rng = np.random.default_rng(0)
    truth = np.where(rng.random(units) < rare, rng.integers(1, classes, units), 0)
    unit = np.repeat(np.arange(units), each)
    annotator = rng.random((units, people)).argsort(axis=1)[:, :each].ravel()
    luck = rng.random(len(unit))
    alarm = rng.integers(1, classes, len(unit)) * (luck < invented)
    code = np.where(truth[unit] > 0, truth[unit] * (luck >= overlooked), alarm)
    return Votes(unit, annotator, code, people, classes), truth


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize("overlooked", [0.1, 0.25])
def test_three_votes_show_how_often_a_team_overlooks(classes, overlooked):
    votes, _ = careful_team(0.2, classes=classes, overlooked=overlooked)
    assert fit_overlooking(votes).rate == pytest.approx(overlooked, abs=0.04)


def test_even_errors_are_not_taken_for_overlooking():
    assert fit_overlooking(team([0.93] * 4, units=3000, classes=2, shares=[0.85, 0.15])[0]).rate < 0.03


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("rare", [0.02, 0.15, 0.4])
def test_a_careful_team_keeps_its_rare_majorities_with_honest_scores(rare, classes):
    votes, truth = careful_team(rare, classes=classes)
    found, majority = consensus(votes), (votes.code.reshape(-1, 3) == truth[:, None]).sum(axis=1) >= 2
    assert (found.code == truth)[majority].all()
    assert found.chance.mean() == pytest.approx((found.code == truth).mean(), abs=0.04)


@pytest.mark.parametrize("people", [2, 4])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("rare", "invented"), [(0.01, 0.03), (0.4, 0.01)])
def test_a_careful_teams_ties_go_the_likelier_way(rare, invented, classes, people):
    votes, truth = careful_team(rare, each=2, classes=classes, invented=invented, people=people)
    found = consensus(votes)
    assert (found.code == truth)[found.tie].mean() > 0.75


def test_a_lone_vote_stands_and_is_doubted_only_if_its_voter_is_mostly_wrong():
    votes, _ = careful_team(0.04)
    eager = (votes.annotator == 0) & (np.random.default_rng(1).random(len(votes.code)) < 0.3)
    model = fit_labels(Votes(votes.unit, votes.annotator, votes.code | eager, 4, 2), "auto")
    found = decide(Votes(np.arange(3), np.array([0, 1, 1]), np.array([1, 1, 0]), 4, 2), model)
    assert (found.code.tolist(), found.doubted.tolist()) == ([1, 1, 0], [True, False, False])


@pytest.mark.parametrize("method", ["auto", "dawid-skene"])
def test_a_majority_of_guessers_is_overruled_and_doubted(method):
    model = fit_labels(team([0.97, 0.97, 0.97, 0.4, 0.4], each=4)[0], method)
    found = decide(Votes(np.zeros(3, np.int64), np.array([0, 3, 4]), np.array([2, 1, 1]), 5, 3), model)
    assert (found.code[0], found.differs[0], found.doubted[0]) == (2, True, True)


def test_a_cost_favours_its_own_class_and_no_other():
    votes, _ = team([0.8] * 10, units=2000, classes=2, shares=[0.95, 0.05])
    model = fit_labels(votes, "auto")
    free, slight, high = (decide(votes, model, np.array([1.0, cost])).code for cost in (1, 1.01, 1000))
    assert (slight >= free).all()
    assert high[votes.code.reshape(-1, 3).sum(axis=1) == 0].any()


def test_lean_tells_favoured_answers_from_mere_errors():
    assert lean(team([0.9, 0.9, 0.5, 0.5, 0.7])[0]) < 0.02
    assert lean(team([0.9] * 5, stuck=2)[0]) > 0.2


def test_the_default_costs_nothing_when_all_are_equally_good():
    votes, truth = team([0.8] * 12, units=2000)
    assert accuracy(votes, truth) > accuracy(votes, truth, "majority") - 0.005


@pytest.mark.parametrize("each", [1, 2, 3, 5])
def test_scores_are_near_the_share_of_right_answers(each):
    votes, truth = team([0.8] * 8, units=3000, each=each)
    found = consensus(votes)
    assert found.chance.mean() == pytest.approx((found.code == truth).mean(), abs=0.1)


def test_two_annotators_get_equal_weights():
    weights = fit_labels(team([0.95, 0.5], each=2)[0], "auto").weights
    assert weights[0] == weights[1]


def test_a_tiny_project_gets_a_plain_vote():
    votes, _ = team([0.95, 0.5, 0.6, 0.9, 0.7], units=10, each=5)
    found, plain = consensus(votes), consensus(votes, "majority")
    assert (found.code == plain.code).all()
    assert (found.chance == plain.chance).all()
    assert not found.differs.any()


def test_gold_tells_two_annotators_apart():
    votes, truth = team([0.95, 0.5], each=2)
    gold = np.where(np.arange(len(truth)) < 60, truth, -1)
    assert accuracy(votes, truth, gold=gold) > 0.9 > 0.8 > accuracy(votes, truth)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_units_votes_and_annotators_changes_nothing(method, seed):
    votes, _ = team([0.9, 0.8, 0.6, 0.5, 0.7], units=80, each=4, stuck=1, seed=seed)
    rng = np.random.default_rng(seed)
    moved, renamed = rng.permutation(80), rng.permutation(5)
    rows = np.lexsort((rng.random(len(votes.unit)), moved[votes.unit]))
    other = Votes(moved[votes.unit][rows], renamed[votes.annotator][rows], votes.code[rows], 5, 3)
    first, second = consensus(votes, method), consensus(other, method)
    assert (first.code == second.code[moved]).all()
    assert first.chance == pytest.approx(second.chance[moved])


@pytest.mark.parametrize("method", ["auto", "dawid-skene"])
def test_leaving_a_vote_out_equals_never_having_had_it(method):
    votes, _ = team([0.9, 0.8, 0.6, 0.5], units=50, stuck=1)
    model = fit_labels(votes, method)
    kept = np.arange(150) % 3 > 0
    fewer = Votes(votes.unit[kept], votes.annotator[kept], votes.code[kept], 4, 3)
    assert posterior_without_each(votes, model)[::3] == pytest.approx(posterior(fewer, model))
    assert posterior(votes, model).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_a_newcomer_and_a_new_class_still_count(method):
    model = fit_labels(team([0.9] * 4)[0], method)
    later = Votes(np.array([0, 0, 0, 1]), np.array([0, 1, 4, 4]), np.array([3, 3, 1, 2]), 4, 4)
    assert decide(later, model).code.tolist() == [3, 2]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(20))
def test_any_small_table_gives_scores_from_0_to_1(method, seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(rng.integers(1, 5), size=(rng.integers(1, 6), rng.integers(1, 60))).astype(float)
    table[rng.random(table.shape) < rng.random()] = np.nan
    with np.errstate(divide="raise", invalid="raise"):
        found = vote_labels(table, method)
    assert ((found.scores >= 0) & (found.scores <= 1 + 1e-12)).all()
    assert [label is None for label in found.labels] == np.isnan(table).all(axis=0).tolist()


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="dawid-skene"):
        vote_labels([[1]], "best")


def test_memory_does_not_grow_with_classes_times_annotators():
    votes, _ = team([0.8] * 800, units=2000, classes=5000)
    tracemalloc.start()
    consensus(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000
