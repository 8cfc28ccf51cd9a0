import csv
import errno
import json
import re
from pathlib import Path

import cv2
import pytest

from labelquorum.errors import LabelquorumError
from labelquorum.report import outputs
from labelquorum.report.outputs import write_outputs
from tests.core.report.projects import config, review, task, team, voted
from tests.support.pipeline import analysis_of
from tests.support.simulated import CASES, HEIGHT, NAMES, WIDTH

DOCS = Path(__file__).parents[3] / "docs" / "report.md"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_consensus_json_holds_every_task_with_a_vote(tmp_path):
    write_outputs(analysis_of(config(), [*team(130), task(131)]), tmp_path)
    tasks = json.loads((tmp_path / "consensus.json").read_bytes())
    assert [one["id"] for one in tasks] == list(range(1, 131))
    assert set(tasks[0]) == {"id", "data", "predictions"}
    assert tasks[0]["data"] == {"text": "Text 1"}
    assert [set(prediction) for prediction in tasks[0]["predictions"]] == [{"model_version", "score", "result"}]


@pytest.mark.parametrize("name", ["brush + labels", "relations"])
def test_regions_that_are_held_compressed_give_the_same_files(name, tmp_path, monkeypatch):
    case = CASES[name]
    write_outputs(analysis_of(case.config, case.tasks(5)), tmp_path / "plain")
    monkeypatch.setattr("labelquorum.pipeline.analysis._PLAIN_BYTES", 0)
    analysis = analysis_of(case.config, case.tasks(5))
    write_outputs(analysis, tmp_path / "compressed")
    assert any(merged.held != merged.result for merged in analysis.merged.values()) == (name != "relations")
    assert contents(tmp_path / "compressed") == contents(tmp_path / "plain")


def test_the_data_set_takes_the_latest_review_else_the_consensus(tmp_path):
    tasks = [*voted("Cat Cat", "Cat Cat"), task(3, review("lee", "Dog")), task(4)]
    tasks[1]["annotations"] += review("amy", "Bird", created_at="2026-02"), review("lee", "Dog", created_at="2026-01")
    write_outputs(analysis_of(config(), tasks), tmp_path)
    final = json.loads((tmp_path / "dataset.json").read_bytes())
    assert [[a["result"][0]["value"]["choices"] for a in one["annotations"]] for one in final] == [
        [["Cat"]],
        [["Bird"]],
        [["Dog"]],
    ]


def test_an_empty_project_still_gets_every_file(tmp_path):
    write_outputs(analysis_of(config(), []), tmp_path / "new" / "folder")
    files = contents(tmp_path / "new" / "folder")
    assert json.loads(files["consensus.json"]) == json.loads(files["dataset.json"]) == []
    assert b"cannot be measured" in files["report.html"]


def test_the_docs_name_every_file_and_column(tmp_path):
    write_outputs(analysis_of(config(), team(10)), tmp_path)
    documented = set(re.findall(r"`([^`\n]+)`", DOCS.read_text("utf-8")))
    for name, content in contents(tmp_path).items():
        assert name in documented
        if name.endswith(".csv"):
            header = content.decode("utf-8-sig").splitlines()[0].replace("pet.", "<control>.").split(",")
            assert {re.sub("_(low|high)$", "", column) for column in header} <= documented


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_answer_gives_the_same_files_twice(case, tmp_path):
    for folder in ("first", "second"):
        write_outputs(analysis_of(CASES[case].config, CASES[case].tasks(3), gold_annotator="1"), tmp_path / folder)
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_a_failure_leaves_the_earlier_files_as_they_were(tmp_path, monkeypatch):
    write_outputs(analysis_of(config(), voted("Cat Cat")), tmp_path)
    before = contents(tmp_path)

    def full_disk(rows, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(outputs, "write_csv", full_disk)
    with pytest.raises(LabelquorumError, match="No space left"):
        write_outputs(analysis_of(config(), voted("Dog Dog")), tmp_path)
    assert contents(tmp_path) == before


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(LabelquorumError, match=r"Cannot write .*out"):
        write_outputs(analysis_of(config(), []), tmp_path / "out")


def converted(case, form, folder):
    """Runs the SDK's converter on the case's dataset.json. Gives the number of regions that went in."""
    from label_studio_sdk.converter import Converter

    tasks = CASES[case].tasks(3)
    for one in tasks:
        one["data"] = {key: f"{one['id']}.jpg" if key == "image" else value for key, value in one["data"].items()}
    analysis = analysis_of(CASES[case].config, tasks)
    write_outputs(analysis, folder / "out")
    (folder / "converted").mkdir()
    converter = Converter(CASES[case].config, str(folder), download_resources=False)
    converter.convert(str(folder / "out" / "dataset.json"), str(folder / "converted"), form, is_dir=False)
    return sum(len(merged.result) for merged in analysis.merged.values())


@pytest.mark.parametrize("case", ["boxes", "polygons"])
def test_the_sdk_turns_the_data_set_into_coco(case, tmp_path):
    regions = converted(case, "COCO", tmp_path)
    coco = json.loads((tmp_path / "converted" / "result.json").read_bytes())
    assert (len(coco["images"]), len(coco["annotations"])) == (3, regions)
    assert all(0 < annotation["area"] < WIDTH * HEIGHT for annotation in coco["annotations"])


def test_the_sdk_turns_the_data_set_into_yolo(tmp_path):
    regions = converted("boxes", "YOLO", tmp_path)
    lines = [line for file in (tmp_path / "converted" / "labels").iterdir() for line in file.read_text().splitlines()]
    assert [len(line.split()) for line in lines] == [5] * regions


def test_the_sdk_turns_the_data_set_into_csv(tmp_path):
    converted("choice", "CSV", tmp_path)
    rows = list(csv.DictReader((tmp_path / "converted" / "result.csv").read_text().splitlines()))
    assert [(row["id"], row["c"] in NAMES) for row in rows] == [("1", True), ("2", True), ("3", True)]


def test_the_sdk_turns_the_data_set_into_png_masks(tmp_path):
    regions = converted("brush", "BRUSH_TO_PNG", tmp_path)
    masks = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in (tmp_path / "converted").glob("*.png")]
    assert [(mask.shape, mask.max()) for mask in masks] == [((HEIGHT, WIDTH), 255)] * regions
