import random

import pytest

from labelquorum.errors import InputError
from labelquorum.results.config import parse_config
from tests.core.results.files.samples import analyzed, annotation, as_csv, as_rows, choice, export, read, result, save
from tests.support.pipeline import as_json
from tests.support.simulated import CASES

BOX = {"x": 1, "y": 2, "width": 30, "height": 40}
SIZE = {"original_width": 64, "original_height": 48}


def inferred(tmp_path, content):
    return {control.name: control for control in read(save(tmp_path / "votes", content))[0]}


def ocr(form):
    def region(number, text):
        box = BOX | {"x": 40 * number}
        return [
            result("rectangle", box, "box", id=f"r{number}", **SIZE),
            result("labels", box | {"labels": ["Text"]}, "label", id=f"r{number}", **SIZE),
            result("textarea", box | {"text": [text]}, "words", id=f"r{number}", **SIZE),
        ]

    votes = [annotation(n, *region(0, "Exit"), *region(1, text)) for n, text in enumerate(("Open", "Open", "0pen"))]
    return form([{"id": 1, "data": {"note": "a scan of a door", "scan": "/a.png"}, "annotations": votes}])


@pytest.mark.parametrize("name", CASES)
def test_inferred_controls_are_those_of_the_config_in_any_order(tmp_path, name):
    case = CASES[name]
    tasks = case.tasks(12)
    found = inferred(tmp_path, tasks)

    def outline(control):
        return (
            control.tag,
            control.flag("perregion"),
            control.tag == "choices" and control.attributes.get("choice") == "multiple",
        )

    assert {n: outline(c) for n, c in found.items()} == {c.name: outline(c) for c in parse_config(case.config)}
    rng = random.Random(0)
    shuffled = [task | {"annotations": rng.sample(task["annotations"], 3)} for task in rng.sample(tasks, 12)]
    assert inferred(tmp_path, shuffled) == found


@pytest.mark.parametrize("form", [list, as_rows, lambda tasks: as_csv(as_rows(tasks))], ids=["json", "json-min", "csv"])
def test_a_split_form_with_text_per_region_merges_without_a_config(tmp_path, form):
    analysis = analyzed(save(tmp_path / "votes", ocr(form)), config=None)
    assert {(c.object_tag, c.data_key) for c in analysis.pipeline.form.controls.values()} == {("image", "scan")}
    merged = as_json(analysis.merged[1].result)
    # A flat export writes a short text just as it writes a choice.
    key = "text" if form is list else "choices"
    assert sorted((r["value"]["x"], *r["value"][key]) for r in merged if r["from_name"] == "words") == [
        (0, "Exit"),
        (40, "Open"),
    ]
    assert [r["value"]["labels"] for r in merged if r["type"] == "labels"] == [["Text"]] * 2
    assert "inferred" in analysis.source.notices[0]


def test_one_answer_with_two_choices_makes_the_control_multiple(tmp_path):
    tasks = export()
    assert "choice" not in inferred(tmp_path, tasks)["pet"].attributes
    tasks[3]["annotations"][0]["result"] = [choice("Cat", "Yak")]
    control = inferred(tmp_path, tasks)["pet"]
    assert (control.attributes["choice"], control.labels) == ("multiple", ("Cat", "Dog", "Yak", "Émeu"))


def test_the_text_that_spans_were_cut_from_is_found(tmp_path):
    span = result("labels", {"start": 4, "end": 7, "text": "Bob", "labels": ["Name"]}, "ner", "text")
    data = {"text": "a much longer field with the object's name", "body": "Ask Bob"}
    control = inferred(tmp_path, [{"id": 1, "data": data, "annotations": [annotation(1, span)]}])["ner"]
    assert (control.object_tag, control.data_key) == ("text", "body")


@pytest.mark.parametrize(
    ("labels", "tag"),
    [("0 1 2 1", "choices"), ("0.5 1 2.25 1", "number"), ("a_b_c_d_e a_b_c_d_f x_y_z_w_v x_y_z_w", "textarea")],
)
def test_a_plain_label_column_is_a_choice_a_number_or_text(tmp_path, labels, tag):
    rows = "".join(f"{n // 2},{n % 2},{label.replace('_', ' ')}\n" for n, label in enumerate(labels.split()))
    assert inferred(tmp_path, "task,annotator,label\n" + rows)["label"].tag == tag


@pytest.mark.parametrize("form", [list, as_csv], ids=["json-min", "csv"])
def test_a_data_column_with_few_values_is_not_taken_for_a_control(tmp_path, form):
    tasks = [task | {"data": task["data"] | {"camera": "north"}} for task in export()]
    assert list(inferred(tmp_path, form(as_rows(tasks)))) == ["pet"]


def test_a_table_whose_answers_cannot_be_told_from_its_data_asks_for_the_config(tmp_path):
    with pytest.raises(InputError, match=r"image, pet\. Give the labeling config with --config"):
        inferred(tmp_path, as_csv(as_rows(export([1])[:3])))
