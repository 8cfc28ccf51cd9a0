"""Small simulated projects, each with one trap, from their files to the output files."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import labelquorum
from labelquorum.results.ballots import COPIED, REJECTED


@pytest.fixture
def run(tmp_path):
    def analyse(name):
        folder = Path(__file__).parent / name
        given = {key: path for key in ("config", "settings") for path in folder.glob(f"{key}.*")}
        outcome = labelquorum.analyze(folder / "export.json", **given)
        outcome.write(tmp_path)

        def table(file):
            return list(csv.DictReader((tmp_path / file).read_text("utf-8-sig").splitlines()))

        return SimpleNamespace(
            report=outcome.report,
            votes={t["id"]: [a["result"] for a in t["annotations"]] for t in read(folder / "export.json")},
            final={t["id"]: t["annotations"][0]["result"] for t in read(tmp_path / "dataset.json")},
            queue=[int(row["task"]) for row in table("tasks.csv") if row["needs_review"] == "True"],
            table=table,
        )

    return analyse


def read(path):
    return json.loads(path.read_bytes())


def said(results):
    return {result["from_name"]: result["value"].get(result["type"], result["value"].get("text")) for result in results}


def test_free_wording_gives_a_sentence_that_somebody_wrote(run):
    found = run("blended-sentences")
    assert found.report.controls["t"].read_as == "free-text"
    assert all(said(found.final[task]) in map(said, votes) for task, votes in found.votes.items())


def test_a_copy_of_a_colleagues_annotation_is_no_vote_and_the_report_says_so(run):
    report = run("copied-annotation").report
    assert (report.counts.votes, report.counts.compared) == (1, 0)
    assert [omission.reason for omission in report.left_out] == [COPIED]
    assert any("copy" in notice for notice in report.notices)


def test_rejected_annotations_do_not_outvote_the_accepted_one(run):
    found = run("enterprise-rejected-votes")
    assert said(found.final[1]) == {"mood": ["good"]}
    assert REJECTED in [omission.reason for omission in found.report.left_out]


def test_gold_outranks_the_votes_and_needs_none(run):
    assert [said(results) for results in run("gold-in-the-data-set").final.values()] == [{"pet": ["Dog"]}] * 2


def test_those_who_leave_a_tick_box_empty_outvote_one_tick(run):
    assert list(said(run("lone-tick").final[1])) == ["c"]


def test_a_point_keeps_its_box_as_its_parent(run):
    box, point = run("points-of-a-box").final[1]
    assert (point["parentID"], "parentID" in box) == (box["id"], False)


def test_a_region_is_not_asked_what_its_label_hides(run):
    assert said(run("question-for-another-label").final[1]) == {"label": ["ORG"]}


def test_a_rule_matches_only_the_leaf_of_a_taxonomy(run):
    found = run("shown-by-taxonomy")
    assert said(found.final[1])["size"] == ["small"]
    assert len(found.report.controls["size"].annotators) == 3


def test_a_span_that_two_controls_label_stays_one_region(run):
    results = run("two-labels-on-one-span").final[1]
    assert said(results) == {"label": ["PER"], "role": ["subject"]}
    assert len({result["id"] for result in results}) == 1


def test_typed_years_are_voted_on_and_agree_only_if_equal(run):
    found = run("typed-years")
    assert (said(found.final[1]), 1 in found.queue, 2 in found.queue) == ({"n": 1987}, False, True)
    assert [row["agreement"] for row in found.table("tasks.csv")[:3]] == ["0.6", "0.0", "1.0"]
    assert found.report.controls["n"].agreement.krippendorff_alpha.value < 0.95


def test_comments_enter_no_grade_or_queue_and_come_out_whole(run):
    found = run("optional-comment")
    assert (found.report.verdict.grade, found.report.verdict.control, found.queue) == ("good", "verdict", [])
    written = [(t, text) for t, votes in found.votes.items() for v in votes for text in said(v).get("comment", ())]
    assert sorted((int(row["task"]), row["remark"]) for row in found.table("remarks.csv")) == sorted(written)
    assert {(t, text) for t, final in found.final.items() for text in said(final).get("comment", ())} == set(written)
