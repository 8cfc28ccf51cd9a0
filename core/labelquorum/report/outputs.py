"""The files of an output folder."""

from pathlib import Path

import msgspec

from labelquorum.pipeline.analysis import Analysis


def write_outputs(analysis: Analysis, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    version = analysis.pipeline.model_version
    tasks = [
        {
            "id": summary.id,
            "data": msgspec.Raw(summary.data),
            "predictions": [{"model_version": version, "score": merged.verdict.score, "result": merged.result}],
        }
        for summary in analysis.summaries
        if (merged := analysis.merged.get(summary.id))
    ]
    (out / "consensus.json").write_bytes(msgspec.json.encode(tasks))
