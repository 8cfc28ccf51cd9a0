"""Damaged files give a result or an `InputError`, never a crash. LABELQUORUM_FUZZ_ROUNDS sets a longer run."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest

from labelquorum.api import analyze_files
from labelquorum.errors import InputError
from labelquorum.results.files.decode import decode_task
from labelquorum.results.files.sources import File
from tests.core.results.files.samples import as_csv, as_rows
from tests.support.simulated import CASES

ROUNDS = int(os.environ.get("LABELQUORUM_FUZZ_ROUNDS", "100"))
JUNK = [
    None,
    True,
    -1,
    0,
    2**70,
    1e308,
    float("nan"),
    "",
    "x",
    "\ud83d",
    "1,234",
    "[{",
    [],
    [[]],
    [None],
    {},
    {"id": []},
]
BYTES = [b'"', b"\\", b"{", b"}", b"[", b"]", b",", b";", b"\n", b"\r", b"\0", b"\xff", b"1e999", b"null", b"-", b""]
FORMS = {
    "json": json.dumps,
    "completions": lambda tasks: json.dumps(tasks).replace('"annotations"', '"completions"'),
    "json-min": json.dumps,
    "csv": as_csv,
    "plain": as_csv,
}


def with_junk(value, rng):
    """One value anywhere in the tree is replaced or removed."""
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.12:
        return rng.choice(JUNK)
    copy = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = with_junk(value[key], rng)
    if rng.random() < 0.05:
        del copy[key]
    return copy


def damaged(case, form, rng):
    records = case.tasks(3)
    for number, annotation in enumerate(a for task in records for a in task["annotations"]):
        annotation |= {"id": number + 1, "created_at": "2025-01-01T00:00:00Z", "lead_time": 1.5}
    if form in ("json-min", "csv", "plain"):
        records = as_rows(records)
    if form == "plain":
        records = [{"task": row["id"], "annotator": row["annotator"], "label": row.get("c")} for row in records]
    for _ in range(rng.randrange(4)):
        place = rng.randrange(len(records))
        if isinstance(changed := with_junk(records[place], rng), dict):
            records[place] = changed
    content = bytearray(FORMS[form](records).encode(errors="replace"))
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        place = rng.randrange(len(content))
        content[place : place + rng.randrange(3)] = rng.choice(BYTES)
    return bytes(content)


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(form):
    results = 0
    for seed in range(ROUNDS):
        rng = random.Random(f"{form} {seed}")
        case = rng.choice(list(CASES.values()))
        first, second = (File(Path(name), damaged(case, form, rng)) for name in "ab")
        config = rng.choice([None, File(Path("config"), case.config.encode())])
        files, gold = rng.choice([([first], None), ([first], None), ([first, second], None), ([first], second)])
        with suppress(InputError):
            analysis = analyze_files(files, config, gold=gold, join_key=rng.choice([None, None, None, "id"]))
            for summary in analysis.summaries:
                msgspec.json.decode(summary.data, type=msgspec.Raw)
            assert all(0 <= merged.verdict.score <= 1 for merged in analysis.merged.values())
            results += 1
    assert results > ROUNDS / 5


def test_the_decoder_accounts_for_every_annotation():
    for seed in range(10 * ROUNDS):
        rng = random.Random(seed)
        (task,) = CASES["boxes"].tasks(1)
        task["annotations"] = [with_junk(annotation, rng) for annotation in task["annotations"]]
        decoded = decode_task(json.dumps(task).encode())
        assert len(decoded.annotations) + sum("annotation cannot" in n.reason for n in decoded.left_out) == 3
