import numpy as np
import pytest

from labelquorum.stats import habits
from labelquorum.stats.describe import describe
from tests.support.votes import as_classes, as_numbers, as_pairs, simulate

NAN = np.nan


def flags_of(evidence):
    return {(a, flag.name) for a, found in enumerate(describe(evidence).annotators) for flag in found.flags}


def with_chance(table):
    return as_pairs(table, chance_distance=2 / 3)


@pytest.mark.parametrize("evidence", [as_classes, as_pairs, as_numbers])
def test_reliability_ranks_annotators_as_the_truth_does(evidence):
    table = simulate([0.5, 0.65, 0.8, 0.95, 0.4], 2_000, 4)[0]
    reliability = [found.reliability.value for found in describe(evidence(table)).annotators]
    assert np.argsort(reliability).tolist() == [4, 0, 1, 2, 3]


def test_a_vote_never_vouches_for_itself():
    first, _, last = describe(as_classes([[0], [0], [1]])).annotators
    assert (first.reliability.value, last.reliability.value) == (0.5, 0)
    assert first.confusion == ((0, 0, 0.5), (1, 0, 0.5))


def test_a_models_view_of_the_others_replaces_their_plain_vote():
    others = np.array([[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]])
    found = describe(as_classes([[0], [0], [1]], others=others)).annotators
    assert [annotator.reliability.value for annotator in found] == [0, 0, 1]


def test_others_who_leave_the_answer_open_blame_nobody():
    found = describe(as_classes([[0], [0], [1]], others=np.array([[0.45, 0.55], [0.55, 0.45], [0.9, 0.1]]))).annotators
    assert [(annotator.reliability.value, len(annotator.mistakes)) for annotator in found] == [
        (0.5, 0),
        (0.5, 0),
        (0, 1),
    ]


def test_agreeing_with_a_careless_colleague_counts_for_less():
    table = simulate([0.9, 0.9, 0.9, 0.25], 500, 4)[0]
    good = describe(as_pairs(table)).annotators[0]
    assert good.reliability.value > good.agreement.value + 0.05


@pytest.mark.parametrize("evidence", [as_classes, as_pairs, as_numbers])
def test_two_annotators_alone_cannot_be_ranked(evidence):
    table = simulate([0.95, 0.5, 0.9, 0.9, 0.9], 200)[0]
    table[:2, 100:] = table[2:, :100] = NAN
    found = describe(evidence(table)).annotators
    assert all("cannot be ranked" in annotator.reliability.reason for annotator in found[:2])
    assert all(annotator.agreement.value and not annotator.accuracy for annotator in found[:2])
    assert all(annotator.reliability.value for annotator in found[2:])


def test_gold_ranks_two_annotators_by_all_three_accuracies():
    gold, costs = np.array([0, 0, 0, 1, -1]), np.array([1.0, 7.0])
    found = describe(as_classes([[0, 0, 0, 0, 0], [0, 1, 1, 1, 1]], gold=gold, costs=costs)).annotators
    values = [[part.value for part in (a.naive, a.balanced, a.cost_wise)] for (a,) in (f.accuracy for f in found)]
    assert np.array(values) == pytest.approx(np.array([[3 / 4, 1 / 2, 3 / 10], [1 / 2, 2 / 3, 8 / 10]]))
    assert (found[0].accuracy[0].basis, found[0].accuracy[0].naive.n) == ("against gold", 4)


def test_typical_mistakes_name_their_tasks():
    table = np.tile(np.arange(12) % 3, (4, 1))
    table[3, [1, 4, 7]], table[3, 0] = 2, 1
    figures = describe(as_classes(table))
    first, second = figures.annotators[3].mistakes
    assert (first.said, first.others_said, first.count, first.example_tasks) == ("class 2", "class 1", 3, (2, 5, 8))
    assert (second.count, second.example_tasks) == (1, (1,))
    assert (figures.annotators[3].worst_tasks, figures.annotators[0].worst_tasks) == ((1, 2, 5, 8), ())
    confused = figures.confused_pairs[0]
    assert (confused.first, confused.second, confused.count, confused.share) == ("class 1", "class 2", 9, 0.75)
    assert confused.example_tasks == (2, 5, 8)


def test_bias_is_the_gap_to_the_others():
    rng = np.random.default_rng(0)
    table = rng.normal(50, 20, 400) + rng.normal(0, 2, (4, 400)) + np.array([[6], [0], [0], [0]])
    high, usual, *_ = (found.bias for found in describe(as_numbers(table)).annotators)
    assert 5.5 < high.low < 6 < high.high < 6.5
    assert usual.value == pytest.approx(-2, abs=0.3)


@pytest.mark.parametrize("evidence", [as_classes, with_chance, as_numbers])
def test_a_guesser_is_flagged(evidence):
    assert flags_of(evidence(simulate([1 / 3] + [0.9] * 5, 300, 3)[0])) == {(0, "near random")}


def test_one_answer_is_flagged_and_two_such_people_are_not_copying():
    table = simulate([0.85] * 7, 300, 3)[0]
    table[:2] = 1
    assert flags_of(as_classes(table)) == {(0, "always one answer"), (1, "always one answer")}


@pytest.mark.parametrize("evidence", [as_classes, with_chance])
def test_copying_is_flagged_for_both(evidence):
    table = simulate([0.8] * 6, 200, 3)[0]
    table[4] = table[1]
    assert flags_of(evidence(table)) == {(1, "copying a colleague"), (4, "copying a colleague")}


@pytest.mark.parametrize("colleagues", [1, 2, 5])
def test_two_flawless_annotators_are_not_copying(colleagues):
    assert flags_of(as_classes(simulate([1, 1] + [0.7] * colleagues, 3_000, 3)[0])) == set()


def test_honest_teams_are_hardly_ever_flagged():
    rng = np.random.default_rng(0)
    flagged = 0
    for seed in range(100):
        classes, accuracies = rng.integers(2, 6), rng.choice([0.75, 0.8, 0.9, 0.99], rng.integers(3, 10))
        table = simulate(accuracies, rng.choice([30, 100, 600]), classes, seed, 0.2, rng.dirichlet([2] * classes))[0]
        flagged += bool(flags_of(as_classes(table)))
    assert flagged <= 1


def test_time_per_task_is_the_median_of_the_recorded_times():
    seconds = np.array([4, 9_000, 2, NAN, 0, 6, 8, 1])
    found = habits.time_per_task(np.array([0, 0, 0, 0, 1, 2, 2, 0]), seconds, 4)
    assert [(s.value, s.low, s.high, s.n) for s in found] == [
        (3, 1, 9_000, 4),
        (None, None, None, 0),
        (7, 6, 8, 2),
        (None, None, None, 0),
    ]


def test_speed_is_judged_on_the_same_tasks():
    annotator, task = np.indices((6, 100)).reshape(2, -1)
    task[annotator >= 4] += 100  # two people who only get quick tasks
    seconds = np.array([3, 15, 30, 30, 2, 2])[annotator] * np.random.default_rng(0).lognormal(0, 0.4, 600)
    found = habits.far_faster(task, annotator, seconds, 6)
    assert list(found) == [0]
    assert "100 shared tasks" in found[0].evidence


@pytest.mark.parametrize(("model", "flagged"), [(0.7, [0]), (0.98, [])])
def test_keeping_every_prediction_is_flagged_only_if_colleagues_correct_it(model, flagged):
    annotator, task = np.indices((4, 100)).reshape(2, -1)
    unchanged = (task < 100 * model) | (annotator == 0)
    assert list(habits.copying_predictions(task, annotator, unchanged, 4)) == flagged
