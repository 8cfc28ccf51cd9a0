"""The label model, alpha, text consensus, and `analyze` as a whole process."""

import gzip
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
from crowdkit.aggregation import ROVER, DawidSkene

import labelquorum
from benchmarks.speed.timing import COMMAND, COMPARISON, compared, consensus, process, seconds
from benchmarks.speed.votes import label_votes, write_label_project
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import fit_labels
from labelquorum.stats.label_model.votes import Votes
from tests.support.simulated import CASES

COLUMNS = COMPARISON


def _export(folder: Path) -> bytes:
    return gzip.decompress((folder / "export.json.gz").read_bytes())


def _rounds_to_converge(frame: pd.DataFrame) -> int:
    """The first power of two at which twice the rounds change under 0.1% of the labels.

    crowd-kit's own rule stops at the first dip of its loss, on some sets in the second round.
    """
    rounds, labels = 1, DawidSkene(n_iter=1).fit_predict(frame)
    while ((later := DawidSkene(n_iter=2 * rounds, tol=-np.inf).fit_predict(frame)) != labels).mean() >= 0.001:
        rounds, labels = 2 * rounds, later
    return rounds


def _model(name: str, table: np.ndarray) -> tuple[str, ...]:
    task, annotator, label = (np.unique(column, return_inverse=True)[1] for column in table.T)

    def ours() -> object:
        votes = Votes(task, annotator, label, int(annotator.max()) + 1, int(label.max()) + 1)
        return decide(votes, fit_labels(votes, "auto", None))

    frame = pd.DataFrame({"task": task, "worker": annotator, "label": label})
    rounds = _rounds_to_converge(frame)
    converged = DawidSkene(n_iter=rounds, tol=-np.inf)
    peer = {f"crowd-kit Dawid-Skene, {rounds} rounds": seconds(lambda: converged.fit_predict(frame))}
    return compared(f"default label model, {name}", seconds(ours), peer, 10)


def _alpha(annotators: int, units: int, missing: float) -> tuple[str, ...]:
    rng = np.random.default_rng(0)
    table = np.where(rng.random((annotators, units)) < missing, np.nan, rng.integers(4, size=(annotators, units)))
    ours = partial(labelquorum.krippendorff_alpha, table, "nominal")
    theirs = partial(krippendorff.alpha, table, level_of_measurement="nominal")
    assert np.isclose(ours().value, theirs())
    work = f"alpha, {annotators} x {units:,}, {f'{missing:.0%} missing' if missing else 'dense'}"
    return compared(work, seconds(ours), {"krippendorff": seconds(theirs)}, 2)


def _rover(export: bytes) -> str:
    texts = [
        (task["id"], annotation["completed_by"], " ".join(annotation["result"][0]["value"]["text"]))
        for task in json.loads(export)
        for annotation in task["annotations"]
    ]
    frame = pd.DataFrame(texts, columns=["task", "worker", "text"])
    return ROVER(str.split, " ".join).fit_predict(frame).to_json()


def _text(name: str, export: bytes, config: str) -> tuple[str, ...]:
    peer = {"crowd-kit ROVER": seconds(partial(_rover, export))}
    return compared(f"text consensus, {name}", seconds(partial(consensus, export, config)), peer, 10)


def _whole_process(name: str, export: Path, config: Path) -> tuple[str, ...]:
    ours = COMMAND, "analyze", export, "--config", config, "--out", export.parent
    theirs = sys.executable, Path(__file__).with_name("peer_script.py"), export
    turns = [(process(*ours)[0], process(*theirs)[0]) for _ in range(5)]
    mine, peer = map(min, zip(*turns, strict=True))
    return compared(f"`analyze` with its report, {name}", mine, {"json, pandas, crowd-kit": peer}, 5)


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    yield _model("200,000 simulated votes", label_votes(40_000))
    for shape in ((3, 200, 0), (5, 100_000, 0), (50, 40_000, 0.9), (800, 5_000, 0.99)):
        yield _alpha(*shape)
    text = CASES["text"]
    yield _text("500 simulated tasks", json.dumps(text.tasks(500, votes=5)).encode(), text.config)
    with tempfile.TemporaryDirectory() as scratch:
        yield _whole_process("1,000 simulated votes", *write_label_project(Path(scratch), 200))
        yield _whole_process("200,000 simulated votes", *write_label_project(Path(scratch), 40_000))
        if data is None:
            return
        facts, speech, export = data / "labels-facts", data / "text-speech", Path(scratch, "export.json")
        export.write_bytes(_export(facts))
        yield _whole_process(
            facts.name, export, Path(shutil.copyfile(facts / "config.xml", Path(scratch, "facts.xml")))
        )
    votes = [
        (task["id"], annotation["completed_by"], annotation["result"][0]["value"]["choices"][0])
        for task in json.loads(_export(facts))
        for annotation in task["annotations"]
    ]
    yield _model(facts.name, np.array(votes, object))
    yield _text(speech.name, _export(speech), (speech / "config.xml").read_text())
