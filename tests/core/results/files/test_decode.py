import json

import pytest

from labelquorum.errors import InputError
from labelquorum.results.files import decode
from labelquorum.results.files.decode import decode_task
from tests.core.results.files.samples import analyzed, annotation, choice, export, result, save

SPANS = """<View><Text name="t" value="$text"/><Labels name="ner" toName="t"><Label value="A"/></Labels>
<Choices name="pet" toName="t"><Choice value="Cat"/><Choice value="Dog"/></Choices></View>"""
SPAN = result("labels", {"start": 0, "end": 3, "labels": ["A"]}, "ner", "t")


def decoded(*annotations, **fields):
    return decode_task(json.dumps({"id": 1, "annotations": annotations, **fields}).encode())


def test_a_clean_task_leaves_nothing_out():
    task = decode_task(json.dumps(export()[0]).encode())
    assert (task.id, len(task.annotations), task.left_out) == (1, 3, ())


def test_a_malformed_result_is_named_and_the_others_are_kept():
    task = decoded(annotation(1, SPAN, SPAN | {"id": "bad", "original_width": []}, id=7))
    assert len(task.annotations[0].result) == 1
    (note,) = task.left_out
    assert note.reason == decode.UNREADABLE_RESULT
    assert note.detail.startswith("annotation 7, region bad: original_width")


@pytest.mark.parametrize("bad", [7, None, {"result": "text"}, {"completed_by": [1]}, {"was_cancelled": "perhaps"}])
def test_a_malformed_annotation_is_named_and_the_others_are_kept(bad):
    task = decoded(bad, annotation(2, choice("Cat")))
    assert [a.completed_by for a in task.annotations] == [2]
    assert [note.reason for note in task.left_out] == [decode.UNREADABLE_ANNOTATION]


def test_a_bad_detail_does_not_cost_the_vote():
    task = decoded(annotation(1, choice("Cat") | {"score": "high"}, lead_time="long"), predictions=["x"])
    assert len(task.annotations[0].result) == 1
    assert sorted(note.reason for note in task.left_out) == [decode.UNREADABLE_FIELD] * 2 + [
        decode.UNREADABLE_PREDICTION
    ]


def test_numbers_as_text_and_nulls_are_read():
    task = decoded(annotation(1, SPAN | {"original_width": "640", "to_name": None}), {"result": None}, id="12")
    assert (task.id, task.annotations[0].result[0].original_width, task.annotations[1].result) == (12, 640, ())
    assert task.left_out == ()


def test_nan_and_half_an_emoji_are_read():
    task = decoded(annotation(1, choice("Cat")), data={"size": float("nan"), "text": "\U0001f600 \ud83d"})
    assert json.loads(bytes(task.data)) == {"size": None, "text": "\U0001f600 \ufffd"}
    assert len(task.annotations) == 1


@pytest.mark.parametrize("others", [[], [choice("Cat")]])
def test_unreadable_regions_are_no_vote_for_nothing_here(tmp_path, others):
    broken = annotation(3, SPAN | {"item_index": "first"}, *others)
    task = {"id": 1, "data": {"text": "Ann"}, "annotations": [annotation(1, SPAN), annotation(2), broken]}
    (summary,) = analyzed(save(tmp_path / "a.json", [task]), config=SPANS).summaries
    assert summary.items["ner"][0].voters == ("annotator 1", "annotator 2")
    assert ("pet" in summary.items) == bool(others)


@pytest.mark.parametrize("raw", [b"", b"[]", b"{}", b'{"id": 1', b'{"id": 1, "data": ' + b"[" * 100_000], ids=len)
def test_what_is_no_task_is_refused(raw):
    with pytest.raises(InputError):
        decode_task(raw)
