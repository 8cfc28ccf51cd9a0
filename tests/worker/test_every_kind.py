"""Label Studio accepts the consensus of every kind of answer, and gives it back as it was written."""

import pytest

from labelquorum_worker.commands import analysis_of, sync_once
from tests.support.pipeline import as_json
from tests.support.simulated import CASES

pytestmark = pytest.mark.live


@pytest.mark.parametrize("name", CASES)
def test_the_consensus_is_written_and_read_back(studio, env, name):
    case = CASES[name]
    project = studio.create_project(case.config)
    # Six are enough for a bulk import, whose validator is stricter than that of single writes.
    tasks = case.tasks(6)
    studio.add_tasks(
        project, [(t["data"], {f"ann{a['completed_by']}": a["result"] for a in t["annotations"]}) for t in tasks]
    )

    assert sync_once(env, project).writes.created == 6
    analysis = analysis_of(env, project)
    assert [summary.left_out for summary in analysis.summaries] == [()] * 6
    stored = studio.predictions(project)
    assert sorted(prediction["task"] for prediction in stored) == sorted(analysis.merged)
    for prediction in stored:
        written = as_json(analysis.merged[prediction["task"]].result)
        assert written
        assert [(r["id"], r["value"]) for r in prediction["result"] if "value" in r] == [
            (r["id"], r["value"]) for r in written if "value" in r
        ]
        assert len(prediction["result"]) == len(written)
