"""The rules of publishing, through the jobs and with no server."""

import json

import msgspec
import pytest

from labelquorum.pipeline.steps import Pipeline
from labelquorum.settings import Settings
from labelquorum_worker.cache import cache_file, open_cache
from labelquorum_worker.database import DamagedError
from labelquorum_worker.jobs import Compare, Decide, Refit, Undecided, perform
from labelquorum_worker.runner import in_flight
from labelquorum_worker.spec import Spec
from tests.support.label_studio import CHOICES, choice
from tests.support.simulated import CASES


def spec_of(config=CHOICES, **settings):
    versions = {"version": "labelquorum", "versions": ("labelquorum",)}
    return Spec(
        label_studio="", created_at="", config=config, overlap=3, settings=Settings(**settings), code="", **versions
    )


def over_the_wire(job):
    return msgspec.msgpack.decode(perform(msgspec.msgpack.encode(job)), type=job.reply_type)


def compare(spec, tasks):
    return over_the_wire(Compare(spec, [(task["id"], b"", json.dumps(task).encode()) for task in tasks], {}, []))


def decide(spec, *tasks):
    compared = compare(spec, tasks)
    fit = over_the_wire(Refit(spec, [one.summary for one in compared])).fit
    return over_the_wire(Decide(spec, fit, [Undecided(one.summary, one.held, True) for one in compared]))


def with_predictions(spec, tasks):
    plans = {one.task: one.plan for one in decide(spec, *tasks)}
    return [one | {"predictions": [json.loads(plans[one["id"]].write) | {"id": 1}]} for one in tasks]


def task(votes, overlap=3, predictions=(), number=1):
    annotations = [{"id": n, "completed_by": n, "result": choice(label)} for n, label in enumerate(votes.split(), 1)]
    return {"id": number, "data": {}, "overlap": overlap, "annotations": annotations, "predictions": predictions}


def plan_for(*args, settings=None, **options):
    return decide(spec_of(**settings or {}), task(*args, **options))[0].plan


def written(votes, number=1):
    return json.loads(plan_for(votes).write) | {"id": number}


@pytest.mark.parametrize(
    ("votes", "overlap", "prelabel_after", "published"),
    [("Cat", 1, None, False), ("Cat Cat", 1, None, True), ("Cat Cat", 3, None, False), ("Cat Cat", 3, 2, True)],
)
def test_a_task_is_published_only_once_it_has_its_votes(votes, overlap, prelabel_after, published):
    assert bool(plan_for(votes, overlap, settings={"prelabel_after": prelabel_after})) == published


def test_two_annotations_by_one_person_are_one_vote():
    twice = task("Cat Cat Cat")
    twice["annotations"][2]["completed_by"] = 1
    assert decide(spec_of(), twice)[0].plan is None


@pytest.mark.parametrize(("shift", "rewritten"), [(0.04, False), (0.06, True)])
def test_a_small_move_of_the_score_is_not_written(shift, rewritten):
    held = written("Cat Cat Cat")
    held["score"] -= shift
    assert bool(plan_for("Cat Cat Cat", predictions=[held])) == rewritten


def test_a_change_in_who_voted_for_it_is_not_written():
    assert plan_for("Cat Dog Cat", predictions=[written("Cat Cat Dog")]) is None


def test_of_duplicates_the_reviewed_one_stays():
    reviewed = task("Cat Cat Cat Cat", predictions=[written("Cat Cat Cat", number) for number in (5, 6, 7)])
    reviewed["annotations"][3]["parent_prediction"] = 6
    plan = decide(spec_of(), reviewed)[0].plan
    assert (plan.kept.id, [held.id for held in plan.withdraw]) == (6, [5, 7])


def test_a_prediction_is_ours_only_by_both_its_version_and_its_ids():
    same_name = {"id": 5, "model_version": "labelquorum", "result": choice("Dog")}
    copy_of_ours = written("Cat Cat Cat", 6) | {"model_version": "round 1"}
    assert plan_for("Cat", predictions=[same_name, copy_of_ours]) is None


def test_a_task_that_breaks_the_merge_stops_no_other(monkeypatch):
    merge = Pipeline.merge
    monkeypatch.setattr(
        Pipeline, "merge", lambda self, some, fit: [1 / (s.id - 3) for s in some] and merge(self, some, fit)
    )
    decided = decide(spec_of(), *(task("Cat Cat Cat", number=number) for number in range(1, 6)))
    assert [one.task for one in decided if one.plan] == [1, 2, 4, 5]
    assert "ZeroDivisionError" in decided[2].problem


@pytest.mark.parametrize("name", CASES)
def test_what_was_written_is_not_written_again(name):
    spec, tasks = spec_of(CASES[name].config), CASES[name].tasks(4)
    held = with_predictions(spec, tasks)
    assert [(one.plan, one.problem) for one in decide(spec, *held)] == [(None, None)] * len(tasks)


@pytest.mark.parametrize("name", ["choice", "multiple choice", "rating", "number", "text", "boxes", "audio spans"])
def test_a_refit_after_a_few_more_tasks_rewrites_few_answers(name):
    spec, tasks = spec_of(CASES[name].config), CASES[name].tasks(105)
    held = with_predictions(spec, tasks[:100])
    assert sum(one.plan is not None for one in decide(spec, *held, *tasks[100:])[:100]) < 25


def test_a_changed_byte_in_the_cache_is_noticed(tmp_path):
    with open_cache(tmp_path, 1) as cache:
        cache.put(compare(spec_of(), [task("Cat Cat Dog")]))
    file = cache_file(tmp_path, 1)
    file.write_bytes(file.read_bytes().replace(b"annotator 2", b"annotator 9"))
    with pytest.raises(DamagedError), open_cache(tmp_path, 1) as cache:
        cache.summaries()
    assert not file.exists()


def test_jobs_are_drawn_only_as_there_is_room():
    started = []
    replies = in_flight((started.append(n) or (lambda n=n: n) for n in range(9)), 3)
    assert (next(replies), started) == (0, [0, 1, 2])
    assert list(replies) == list(range(1, 9))
