"""One pass at a time, against a real Label Studio."""

import json
from dataclasses import replace

import pytest

from labelquorum.errors import LabelquorumError
from labelquorum.pipeline.steps import Pipeline
from labelquorum.settings import Reopen, Settings
from labelquorum_backend.demo import projects, samples
from labelquorum_backend.demo.processes import LOOPBACK, free_port
from labelquorum_worker.cache import cache_file
from labelquorum_worker.commands import analysis_of, session_of, sync_once
from labelquorum_worker.connection import connect, disconnect
from labelquorum_worker.runner import LocalRunner
from labelquorum_worker.status import Writes
from labelquorum_worker.sync import Request, sync
from tests.support.convergence import answers, differences, ours, prefill, users_work
from tests.support.label_studio import choice
from tests.support.proxy import Fault
from tests.support.simulated import CASES, result

pytestmark = pytest.mark.live

ROWS = ("Cat Cat Cat", "Dog Dog Cat", "Cat Dog Bird", "Cat Cat", "Dog")
MAJORITY = Settings(label_method="majority")


def test_complete_tasks_get_one_prediction_and_a_second_sync_writes_nothing(studio, env, proxy, new_project):
    project, tasks = new_project(*ROWS * 3, description="Mine.\n\nAll of it.")
    before = users_work(studio, project)
    assert sync_once(env, project, dry_run=True).writes == Writes(created=9)
    assert proxy.writes() == []

    assert sync_once(env, project).writes == Writes(created=9)
    assert differences(studio, project) == []
    assert users_work(studio, project) == before
    assert studio.project(project)["description"].startswith("Mine.\n\nAll of it.\n[labelquorum] Agreement ")
    assert [path for _, path in proxy.writes() if "predictions" in path] == [
        f"/api/projects/{project}/import/predictions"
    ]
    assert sorted(analysis_of(env, project).merged) == tasks

    proxy.requests.clear()
    sync_once(replace(env, api_key=studio.legacy_token), project)
    assert proxy.writes() == []
    assert len(proxy.requests) <= 5


def test_the_tab_lists_doubtful_tasks_lowest_first_beside_the_default_tab(studio, env, new_project):
    project, _ = new_project(*ROWS, "Cat Cat Cat", "Dog Dog Dog")
    sync_once(env, project, settings=Settings(review_below=0.99, label_method="majority"))
    default, tab = studio.api.get("/api/dm/views/", params={"project": project}).json()
    assert (default["data"]["title"], tab["data"]["title"]) == ("Default", "Needs review")
    listed = [t["predictions_score"] for t in studio.api.get("/api/tasks/", params={"view": tab["id"]}).json()["tasks"]]
    assert len(listed) >= 2
    assert listed == pytest.approx(sorted(p["score"] for p in studio.predictions(project) if p["score"] < 0.99))


def test_the_tab_lists_a_task_in_doubt_whatever_its_score(studio, env):
    project = studio.create_project(CASES["number"].config)
    years = [(1987, 1987, 1987), (1950, 1987, 2011)]
    votes = [{f"ann{n}": [result("number", {"number": year})] for n, year in enumerate(row)} for row in years]
    _, split = studio.add_tasks(project, [({"text": "When?"}, row) for row in votes])
    sync_once(env, project, settings=Settings(review_below=0.01))
    _, tab = studio.api.get("/api/dm/views/", params={"project": project}).json()
    assert [task["id"] for task in studio.api.get("/api/tasks/", params={"view": tab["id"]}).json()["tasks"]] == [split]


def test_a_duplicate_of_a_colleagues_annotation_fills_a_place_and_does_not_vote(studio, env, new_project):
    project, (task,) = new_project("Cat Dog")
    original = studio.tasks(project)[task]["annotations"][0]
    studio.annotate(task, "ann3", original["result"], parent_annotation=original["id"])
    assert sync_once(env, project).writes == Writes(created=1)
    analysis = analysis_of(env, project)
    assert (analysis.summaries[0].votes, analysis.merged[task].verdict.tie) == (2, True)


@pytest.mark.parametrize("sample", [samples.MASKS, samples.POLYGONS, samples.SPANS], ids=lambda s: s.title)
def test_regions_are_published_once_even_if_the_cache_is_lost(studio, env, sample):
    project = projects.create(studio.api, sample)
    assert sync_once(env, project).writes.created == len(studio.predictions(project)) > 0
    cache_file(env.data_dir, project).unlink()
    assert sync_once(env, project).writes == Writes()


def test_a_new_release_reads_no_old_summary_and_rewrites_nothing(env, new_project, monkeypatch):
    project, _ = new_project(*ROWS)
    pack, unpack = Pipeline.pack_summary, Pipeline.unpack_summary
    with monkeypatch.context() as earlier:
        earlier.setattr("labelquorum_worker.sync.code_version", lambda: "a release that packed them backwards")
        earlier.setattr(Pipeline, "pack_summary", lambda self, summary: pack(self, summary)[::-1])
        earlier.setattr(Pipeline, "unpack_summary", lambda self, packed: unpack(self, packed[::-1]))
        assert sync_once(env, project).writes.created == 3
    assert sync_once(env, project).writes == Writes()
    assert len(analysis_of(env, project).summaries) == len(ROWS)


def test_results_that_the_bulk_import_drops_are_written_singly(studio, env, new_project):
    config = """<View><Pairwise name="p" toName="a,b"/><Text name="a" value="$a"/><Text name="b" value="$b"/></View>"""
    project, _ = new_project(config=config, overlap=2)
    vote = [{"from_name": "p", "to_name": "p", "type": "pairwise", "value": {"selected": "left"}}]
    studio.add_tasks(project, [({"a": "x", "b": "y"}, {"ann1": vote, "ann2": vote})] * 6)
    assert sync_once(env, project).writes == Writes(created=6)
    assert len(studio.predictions(project)) == 6


def test_a_prediction_is_updated_in_place_when_its_voters_change(studio, env, new_project):
    project, tasks = new_project(*["Cat Cat Cat"] * 6)
    sync_once(env, project, settings=MAJORITY)
    (before,) = ours(studio.tasks(project)[tasks[0]])
    studio.annotate(tasks[0], "ann4", choice("Cat"))
    sync_once(env, project, settings=MAJORITY)
    (after,) = ours(studio.tasks(project)[tasks[0]])
    assert after["id"] == before["id"]
    assert "4 of 4 votes" in after["result"][0]["meta"]["text"][0]


@pytest.mark.parametrize("rows", [ROWS, ROWS * 3], ids=["single", "bulk"])
def test_a_create_whose_reply_is_lost_is_not_repeated(studio, env, proxy, new_project, rows):
    project, _ = new_project(*rows)
    proxy.faults.append(Fault("lose reply", method="POST", path="predictions"))
    with pytest.raises(LabelquorumError, match="Cannot reach Label Studio"):
        sync_once(env, project)
    assert sync_once(env, project).writes.withdrawn == 0
    assert differences(studio, project) == []


def test_a_token_that_expires_in_flight_is_renewed(studio, env, proxy, new_project):
    project, _ = new_project(*ROWS)
    proxy.faults.append(Fault(401, method="POST", path="predictions"))
    assert sync_once(env, project).writes == Writes(created=3)
    assert proxy.requests.count(("POST", "/api/token/refresh/")) == 2


def test_a_task_that_is_refused_is_named_and_stops_no_other(studio, env, proxy, new_project):
    project, _ = new_project(*ROWS)
    proxy.faults.append(Fault(400, method="POST", path="predictions"))
    outcome = sync_once(env, project)
    assert outcome.writes.failed == 1
    assert outcome.writes.created >= 2
    assert outcome.writes.created == 3 or "An injected fault" in outcome.notices[-1]


def test_a_malformed_region_is_named_and_the_rest_runs(studio, env, new_project):
    project, tasks = new_project(*ROWS)
    studio.annotate(tasks[0], "ann4", [choice("Cat")[0] | {"value": {"choices": 7}}])
    assert sync_once(env, project).writes == Writes(created=3)
    (left_out,) = analysis_of(env, project).summaries[0].left_out
    assert "ann4@example.com" in left_out.detail


def test_a_refit_writes_under_a_budget(studio, env, new_project, monkeypatch):
    project, _ = new_project(*["Cat Cat Dog"] * 8)
    sync_once(env, project)
    studio.add_choices(
        project, *["Cat Cat Cat", "Dog Dog Dog", "Bird Bird Bird"] * 20
    )  # the team is better than it seemed
    monkeypatch.setattr("labelquorum_worker.sync.WRITE_BUDGET", 3)
    with session_of(env, project) as session:
        outcome = sync(env, session, LocalRunner(), Request(budgeted=True))
    assert (outcome.writes, outcome.backlog) == (Writes(created=60, updated=3), 5)
    assert sync_once(env, project).writes == Writes(updated=5)


def test_a_review_is_never_a_vote_and_keeps_its_prediction(studio, env, new_project):
    project, (task,) = new_project("Cat Cat Dog")
    sync_once(env, project)
    (prediction,) = studio.predictions(project)
    studio.annotate(task, "ann4", choice("Dog"), parent_prediction=prediction["id"])
    for annotation in studio.tasks(project)[task]["annotations"]:
        if annotation["completed_by"] != studio.user("ann4"):
            studio.api.delete(f"/api/annotations/{annotation['id']}/")
    assert sync_once(env, project).writes == Writes()

    studio.api.delete(f"/api/predictions/{prediction['id']}/")  # Label Studio now forgets the link
    cache_file(env.data_dir, project).unlink()
    sync_once(env, project)
    assert [ballot.role for ballot in analysis_of(env, project).summaries[0].ballots] == ["review"]


def test_doubtful_tasks_are_reopened_blank_within_the_budget(studio, env, new_project):
    project, tasks = new_project("Cat Dog", "Dog Bird", *["Cat Cat", "Dog Dog"] * 4, overlap=2)
    settings = Settings(label_method="majority", reopen=Reopen(budget=1, below=0.6))
    assert sync_once(env, project, settings=settings, dry_run=True).writes == Writes(created=9, reopened=1)
    assert sync_once(env, project, settings=settings).writes == Writes(created=9, reopened=1)
    (reopened,) = [task for task in studio.tasks(project).values() if task["overlap"] == 3]
    assert reopened["id"] in tasks[:2]
    assert reopened["predictions"] == prefill(studio, project) == []

    studio.annotate(reopened["id"], "ann3", choice("Dog"))
    assert sync_once(env, project, settings=settings).writes.reopened == 0
    assert answers(studio, project)[reopened["id"]] == ["Dog"]


def test_columns_leave_the_users_data_intact_and_disconnect_removes_everything(studio, env, new_project):
    project, _ = new_project(overlap=2, description="Mine")
    data = {"text": "Zoë", "big": 2**70, "nested": {"list": [1, None]}, "labelquorum_note": "theirs"}
    votes = [{"ann1": choice("Cat"), "ann2": choice(label)} for label in ("Cat", "Cat", "Cat", "Dog")]
    tasks = studio.add_tasks(project, [(data, vote) for vote in votes])
    before = users_work(studio, project)
    settings = Settings(columns=True, label_method="majority", reopen=Reopen(budget=1, below=0.6))
    sync_once(env, project, settings=settings)
    written = studio.tasks(project)[tasks[0]]["data"]
    assert written.items() > (data | {"labelquorum_agreement": 1, "labelquorum_votes": 2}).items()
    assert sync_once(env, project, settings=settings).writes == Writes()

    assert disconnect(env, project).predictions == 3
    assert users_work(studio, project) == before
    assert {(task["overlap"], task["is_labeled"]) for task in studio.tasks(project).values()} == {(2, True)}
    after = studio.project(project)
    assert (after["description"], after["model_version"], after["show_collab_predictions"]) == ("Mine", "", True)
    assert "Needs review" not in json.dumps(studio.api.get("/api/dm/views/", params={"project": project}).json())


def test_predictions_go_in_bulk_with_columns_too(studio, env, proxy, new_project):
    project, _ = new_project(*["Cat Cat Cat"] * 6)
    assert sync_once(env, project, settings=Settings(columns=True)).writes == Writes(created=6, columns=6)
    assert ("POST", "/api/predictions/") not in proxy.writes()
    assert [task["data"]["labelquorum_votes"] for task in studio.tasks(project).values()] == [3] * 6


def test_a_wider_cohort_withdraws_predictions_from_tasks_that_now_lack_votes(studio, env, new_project, monkeypatch):
    project, _ = new_project(*["Cat Cat"] * 4)
    studio.api.patch(f"/api/projects/{project}/", json={"overlap_cohort_percentage": 50})
    assert sync_once(env, project).published == 2
    monkeypatch.setattr("labelquorum_worker.reading._POLL_MARGIN_SECONDS", -3600)  # as if the tasks were old
    studio.api.patch(f"/api/projects/{project}/", json={"overlap_cohort_percentage": 100})
    assert sync_once(env, project).writes == Writes(withdrawn=2)


def test_a_refused_address_is_shown_without_its_password(env, proxy, new_project):
    project, _ = new_project(*ROWS)
    with pytest.raises(LabelquorumError, match="Check --backend-url") as refused:
        connect(env, project, backend_url=proxy.url.replace("://", "://me:hunter401@"))  # it has /health, and no /setup
    assert "hunter401" not in str(refused.value)


def test_each_mistake_is_told_with_its_fix(studio, env, new_project):
    project, _ = new_project(*ROWS)
    single, _ = new_project("Cat", overlap=1)
    closed = f"http://{LOOPBACK}:{free_port()}"
    for call, message in [
        (lambda: sync_once(replace(env, label_studio_url=closed), project), "Cannot reach.*LABEL_STUDIO_URL"),
        (lambda: sync_once(replace(env, label_studio_url=f"{studio.url}/projects"), project), "without /projects"),
        (lambda: sync_once(replace(env, api_key="0" * 40), project), "refused the legacy token"),
        (lambda: sync_once(replace(env, api_key=env.api_key[:-4] + "AAAA"), project), "refused the personal token"),
        (lambda: sync_once(env, 10**9), "has no project 1000000000"),
        (lambda: sync_once(env, single), f"connect {single} --overlap 3"),
        (lambda: connect(env, project, backend_url=closed), "does not answer. Start `labelquorum serve`"),
        (lambda: connect(env, project, prelabel_after=3), "Add --overlap 4"),
    ]:
        with pytest.raises(LabelquorumError, match=message):
            call()
