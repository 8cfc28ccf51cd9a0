import random

import numpy as np
import pytest

from labelquorum.pipeline.steps import items_of
from labelquorum.report.build import build_report
from labelquorum.stats.bounds import lower_bound_from_detections
from labelquorum.stats.describe import describe
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.regions import BOXES, Vote, box


def project(recall, stray, jitter=None, tasks=60):
    """Simulated: four objects in a row at y = 5, and strays below them."""
    rng = random.Random(0)

    def vote(who):
        shift = jitter[who] if jitter else 0
        real = [box(5 + 20 * slot + rng.gauss(0, shift), 5) for slot in range(4) if rng.random() < recall[who]]
        return real + [box(rng.uniform(0, 95), rng.uniform(20, 95), 4, 4) for _ in range(stray[who])]

    return analysis_of(BOXES, [task_with(*map(vote, range(len(recall)))) | {"id": n} for n in range(1, tasks + 1)])


def rows(analysis):
    return [result["value"]["y"] for merged in analysis.merged.values() for result in as_json(merged.result)]


def evidence_of(analysis):
    return analysis.pipeline.form.questions["c"].kind.evidence(items_of("c", analysis.summaries), analysis.fit["c"])


def test_what_a_thorough_annotator_alone_finds_is_kept_and_a_careless_ones_strays_are_not():
    found = rows(project(recall=[1, 0.4, 0.4, 0.4, 0.4], stray=[0, 0, 0, 0, 2]))
    assert found.count(5) >= 0.97 * 240  # a majority finds 52%
    assert len(found) - found.count(5) <= 3


def test_a_careful_team_loses_its_strays():
    found = rows(project(recall=[0.95] * 3, stray=[1] * 3))
    assert found.count(5) >= 0.98 * 240
    assert len(found) - found.count(5) <= 3


def test_steady_outlines_weigh_more():
    weights = project([1] * 4, [0] * 4, jitter=[0.1, 0.1, 0.1, 1.5]).fit["c"].outline
    assert min(weights[:3]) > 3 * weights[3]


@pytest.mark.parametrize(
    ("marked", "voters", "kept"), [(1, 1, 1), (1, 2, 1), (1, 3, 0), (2, 3, 1), (1, 5, 0), (3, 5, 1)]
)
def test_a_single_task_keeps_what_most_marked_and_drops_a_lone_mark(marked, voters, kept):
    vote = Vote(BOXES, *[[box(5, 5)]] * marked, *[[]] * (voters - marked))
    assert len(vote.results) == kept
    assert (vote.verdict.tie, vote.verdict.differs_from_majority) == (2 * marked == voters, False)


def test_a_tie_scores_lower_than_agreement():
    agreed = Vote(BOXES, [box(5, 5)], [box(5, 5)]).verdict.score
    for other in ([], [box(5, 5, labels=["Dog"])]):
        split = Vote(BOXES, [box(5, 5)], other).verdict
        assert split.tie
        assert split.score < 0.75 < agreed


def test_an_empty_consensus_is_less_sure_if_someone_marked_something():
    assert Vote(BOXES, [box(5, 5)], [], []).verdict.score < Vote(BOXES, [], [], []).verdict.score


def test_costs_move_the_label():
    votes = [box(5, 5)], [box(5, 5)], [box(5, 5, labels=["Dog"])]
    assert Vote(BOXES, *votes).values[0]["rectanglelabels"] == ["Cat"]
    assert Vote(BOXES, *votes, costs={"c": {"Dog": 1000}}).values[0]["rectanglelabels"] == ["Dog"]


def test_misses_labels_and_outlines_are_counted_apart():
    first = [box(0, 0), box(20, 0), box(40, 0), box(60, 0)]
    second = [box(0, 0), box(20, 0, labels=["Dog"]), box(40, 0, 5)]
    evidence = evidence_of(Vote(BOXES, first, second).analysis)
    team = {(r.name, r.label): r.numerator.sum() / r.denominator.sum() for r in evidence.ratios if r.annotator is None}
    assert team["missed", None] == pytest.approx(1 / 7)
    assert team["label_disagreement", None] == pytest.approx(1 / 3)
    assert team["outline_disagreement", None] == pytest.approx(0.5 / 3)
    assert (team["f1", "Cat"], team["f1", "Dog"]) == pytest.approx((4 / 6, 0))
    own = {r.name: (r.numerator / r.denominator).tolist() for r in evidence.ratios if r.annotator is not None}
    assert (own["recall"], own["precision"]) == ([1, 0.75], [0.75, 1])


def test_the_error_bound_is_over_matched_objects_with_absent_as_a_class():
    evidence = evidence_of(project([0.7] * 4, [1, 0, 0, 0]))
    classes = evidence.classes
    detections = np.bincount(np.bincount(classes.unit, classes.code != classes.absent).astype(int))
    bounds = describe(evidence, target_accuracy=0.95, blind_share=None, half_blind_share=None).error_bounds
    assert bounds.lower == pytest.approx(lower_bound_from_detections(detections.tolist()))


def test_a_project_with_nothing_marked_has_no_bound_and_says_why():
    evidence = evidence_of(Vote(BOXES, [], []).analysis)
    figures = describe(evidence, target_accuracy=0.95, blind_share=None, half_blind_share=None)
    assert (figures.error_bounds.lower, figures.error_bounds.reason) == (None, "Nobody marked an object.")


def test_more_voters_make_an_empty_consensus_surer():
    one, three = (Vote(BOXES, *[[]] * voters).verdict.score for voters in (1, 3))
    assert one < three < 1


def test_a_careful_team_with_one_label_gets_a_high_alpha():
    def task(number):
        rng = random.Random(number)
        places = [(rng.uniform(0, 80), 30 * row) for row in range(3)]
        votes = [[box(*place) for place in places] for _ in range(3)]
        return task_with(votes[0], votes[1], votes[2][: 2 + (number % 4 > 0)]) | {"id": number}

    report = build_report(analysis_of(BOXES, [task(number) for number in range(1, 41)]))
    assert report.controls["c"].agreement.krippendorff_alpha.value > 0.9
    assert report.verdict.grade == "good"


def test_a_team_with_no_strays_keeps_and_believes_what_two_of_three_marked():
    analysis = project(recall=[0.98] * 3, stray=[0] * 3, tasks=400)
    marks = [item.summary.marks for item in items_of("c", analysis.summaries)]
    support = np.concatenate([np.bincount(one.object) for one in marks])
    assert (support == 2).sum() > 50
    assert len(rows(analysis)) >= (support >= 2).sum()
    assert min(result.score for merged in analysis.merged.values() for result in merged.result) > 0.9
    assert sum(merged.verdict.doubted for merged in analysis.merged.values()) <= (support == 1).sum()


def test_a_lone_voters_objects_stand_and_are_doubted_if_that_voter_marks_strays():
    analysis = project(recall=[1] * 4, stray=[0, 0, 0, 12])
    tasks = [{"id": who, "annotations": [{"completed_by": who, "result": [box(5, 50)]}]} for who in (1, 4)]
    careful, careless = analysis.pipeline.merge(analysis_of(BOXES, tasks).summaries, analysis.fit)
    assert (len(careful.result), careful.verdict.doubted) == (1, False)
    assert (len(careless.result), careless.verdict.doubted) == (1, True)


@pytest.mark.parametrize("other", [[], [box(50, 50, labels=["Dog"])]], ids=["existence", "label"])
def test_a_coin_flip_among_many_agreed_objects_is_doubted_though_the_score_is_high(other):
    agreed = [box(8 * slot, 5, 6) for slot in range(12)]
    verdict = Vote(BOXES, [*agreed, box(50, 50)], [*agreed, *other]).verdict
    assert verdict.doubted
    assert verdict.score > 0.9


def test_one_stray_of_three_votes_is_not_doubted():
    agreed = [box(8 * slot, 5, 6) for slot in range(12)]
    assert not Vote(BOXES, [*agreed, box(50, 50)], agreed, agreed).verdict.doubted
