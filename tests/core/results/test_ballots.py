import json
from itertools import permutations

import msgspec
import pytest

from labelquorum.results.ballots import COPIED, REJECTED, SKIPPED, SUPERSEDED, Electorate
from labelquorum.results.model import Task
from labelquorum.settings import Settings


def choice(name, region="a1"):
    return [{"id": region, "from_name": "c", "type": "choices", "value": {"choices": [name]}}]


def cast(annotations, predictions=(), known_reviews=(), **settings):
    task = msgspec.json.decode(json.dumps({"id": 1, "annotations": annotations, "predictions": predictions}), type=Task)
    left_out = []
    electorate = Electorate(Settings(**settings), "consensus", {9: "lead@example.com"})
    return electorate.cast(task, known_reviews, left_out), [entry.reason for entry in left_out]


def roles(casts):
    return {ballot.name: ballot.role for ballot, _ in casts}


def test_the_latest_annotation_of_a_person_counts_whatever_the_order():
    annotations = [
        {"id": 1, "completed_by": 1, "updated_at": "2026-01-03T00:00:00Z", "result": choice("edited last")},
        {"id": 2, "completed_by": 1, "updated_at": "2026-01-02T00:00:00Z", "result": choice("older")},
        {"id": 3, "completed_by": 2, "result": choice("other")},
    ]
    for order in permutations(annotations):
        casts, left_out = cast(order)
        assert [ballot.annotation for ballot, _ in casts] == [1, 3]
        assert left_out == [SUPERSEDED]


def test_a_skip_is_no_vote_even_with_regions():
    assert cast([{"completed_by": 1, "was_cancelled": True, "result": choice("x")}]) == ([], [SKIPPED])


def test_annotations_with_no_author_are_not_collapsed():
    casts, _ = cast([{"result": choice("x")}, {"result": choice("y")}])
    assert roles(casts) == {"unnamed 1": "vote", "unnamed 2": "vote"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["vote", "vote"]),
        ({"gold_flags": True}, ["gold", "vote"]),
        ({"gold_annotator": "Lead@example.com"}, ["vote", "gold"]),
        ({"gold_annotator": "9"}, ["vote", "gold"]),
    ],
)
def test_gold_is_only_what_the_lead_names(settings, expected):
    casts, _ = cast([{"completed_by": 1, "ground_truth": True}, {"completed_by": 9}], **settings)
    assert roles(casts) == dict(zip(["annotator 1", "lead@example.com"], expected, strict=True))


def test_the_gold_annotator_is_found_by_id_where_the_export_gives_addresses():
    casts, _ = cast([{"completed_by": {"id": 4, "email": "a@example.com"}}], gold_annotator="4")
    assert roles(casts) == {"a@example.com": "gold"}


def test_an_annotation_made_from_our_prediction_is_a_review():
    ours = {"id": 7, "model_version": "consensus", "result": []}
    casts, _ = cast(
        [
            {"id": 1, "completed_by": 1, "parent_prediction": 7, "result": choice("replaced")},
            {"id": 2, "completed_by": 2, "result": choice("x", region="labelquorum-0")},
            {"id": 3, "completed_by": 3, "result": choice("judged before")},
            # An export names the task's prediction on a blind vote too.
            {"id": 4, "completed_by": 4, "prediction": ours, "result": choice("x")},
        ],
        predictions=[ours],
        known_reviews={3},
    )
    assert list(roles(casts).values()) == ["review", "review", "review", "vote"]


def test_votes_that_are_not_independent_count_and_are_marked():
    casts, _ = cast(
        [
            {"completed_by": 1, "parent_prediction": 5, "result": choice("x")},
            {"completed_by": 2, "parent_prediction": 5, "result": choice("y")},
            {"completed_by": 3, "updated_by": 9, "result": choice("y")},
        ],
        predictions=[{"id": 5, "model_version": "theirs", "result": choice("x")}],
    )
    marks = [(b.role, b.prefilled, b.kept_prefill, b.edited) for b, _ in casts]
    assert marks == [("vote", True, True, False), ("vote", True, False, False), ("vote", False, False, True)]


def test_named_models_vote_or_are_scored_but_never_our_own():
    predictions = [{"id": i, "model_version": v} for i, v in enumerate(["a", "b", "c", "consensus"])]
    casts, _ = cast([], predictions, voting_models=("a", "consensus"), scored_models=("b",))
    assert roles(casts) == {"model a": "vote", "model b": "model"}


def test_a_duplicate_is_a_vote_only_if_it_descends_from_the_persons_own_work():
    casts, left_out = cast(
        [
            {"id": 1, "completed_by": 1, "result": choice("x")},
            {"id": 2, "completed_by": 1, "parent_annotation": 1, "result": choice("revised")},
            {"id": 3, "completed_by": 2, "result": choice("own")},
            {"id": 4, "completed_by": 2, "parent_annotation": 1, "result": choice("x")},
            {"id": 5, "completed_by": 2, "parent_annotation": 4, "result": choice("changed")},
        ]
    )
    assert [(ballot.role, ballot.annotation) for ballot, _ in casts] == [("copy", 5), ("vote", 2), ("vote", 3)]
    assert sorted(left_out) == sorted([SUPERSEDED, COPIED, COPIED])


@pytest.mark.parametrize(
    ("fields", "votes"),
    [
        ({"last_action": "rejected"}, False),
        ({"last_action": "updated", "reviews": [{"accepted": False}]}, True),
        (
            {"reviews": [{"accepted": False, "created_at": "2026-02"}, {"accepted": True, "created_at": "2026-01"}]},
            False,
        ),
        ({"reviews": [{"accepted": False}, {"accepted": True}]}, True),
    ],
)
def test_an_annotation_does_not_vote_while_it_stands_rejected(fields, votes):
    casts, left_out = cast([{"completed_by": 1, "result": choice("x"), **fields}])
    assert (len(casts), left_out) == ((1, []) if votes else (0, [REJECTED]))
