"""Exports that people published. They are not part of the repository, so these tests skip without them."""

from pathlib import Path

import pytest

from labelquorum.api import analyze_files
from labelquorum.report.outputs import write_outputs
from labelquorum.results.ballots import REJECTED

FOLDER = Path(__file__).parents[5] / "shared" / "exports"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the published exports are not here")

# Files -> tasks, annotators.
EXPECTED = {
    "brush-lesions.json": (10, 1),
    "cats-dogs-boxes.json": (50, 1),
    "chat-choices.json": (3, 1),
    "dialogue-spans.json": (25, 1),
    "evalme-boxes.json": (5, 3),
    "leoka-team1.json": (130, 3),
    "magicwand-min.json": (2, 1),
    "ner-relations-2021.json": (2, 2),
    "ocr-rect-polygon.json": (1, 1),
    "old-completions-0.json": (1, 1),
    "sdk-boxes-two-annotators.json": (2, 2),
    "sdk-keypoints.json": (1, 1),
    "sdk-rotated-boxes.json": (3, 1),
    "textarea.json": (4, 1),
    "trucks-min.json": (20, 3),
    "trucks-separate-a.csv trucks-separate-b.csv": (20, 2),
}


@pytest.mark.parametrize("names", EXPECTED)
def test_a_published_export_is_read_whole_without_its_config(tmp_path, names):
    analysis = analyze_files([FOLDER / name for name in names.split()])
    report = write_outputs(analysis, tmp_path)
    assert (len(analysis.merged), report.counts.annotators) == EXPECTED[names]
    assert [omission.reason for omission in report.left_out if "latest" not in omission.reason] == []


def test_the_published_annotations_that_a_reviewer_rejected_do_not_vote():
    analysis = analyze_files([FOLDER / "sdk-enterprise-reviews.json"])
    assert [(task.votes, task.left_out[0].reason) for task in analysis.summaries] == [(0, REJECTED)] * 2


@pytest.mark.parametrize("config", sorted(FOLDER.glob("*.config.xml")), ids=lambda path: path.name)
def test_a_published_export_merges_alike_with_its_config(config):
    def consensus(*given):
        merged = analyze_files([config.with_name(config.name.replace(".config.xml", ".json"))], *given).merged
        return {task: sorted((r.from_name, bytes(r.value)) for r in found.result) for task, found in merged.items()}

    assert consensus(config) == consensus()
