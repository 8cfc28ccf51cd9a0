import io
import json
import random
import tracemalloc

import pytest

from labelquorum.errors import InputError
from labelquorum.results.files import scan
from labelquorum.results.files.read import read_files
from tests.core.results.files.samples import annotation, read, result, save


def cut(content):
    return [(offset, bytes(raw)) for offset, raw in scan.objects(io.BytesIO(content), "a.json")]


def any_value(rng, depth=0):
    text = "".join(rng.choices('\\\\""{}[], é\n😀a', k=rng.randrange(8)))
    if depth > 3 or rng.random() < 0.4:
        return rng.choice([text, text, 1.5, None])
    inner = [any_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return inner if rng.random() < 0.5 else {text + str(number): value for number, value in enumerate(inner)}


@pytest.mark.parametrize("block", [4, 7, 64, 4096])
def test_objects_are_those_that_a_json_parser_finds(monkeypatch, block):
    monkeypatch.setattr(scan, "_BLOCK", block)
    rng = random.Random(block)
    for _ in range(100):
        tasks = [{"data": any_value(rng)} for _ in range(rng.randrange(6))]
        text = json.dumps(tasks, indent=rng.choice([None, 1]), ensure_ascii=rng.random() < 0.5)
        content = rng.choice([b"", scan.BOM, b"\r\n" * 9]) + text.encode()
        found = cut(content)
        assert [json.loads(raw) for _, raw in found] == tasks
        assert all(content[offset : offset + len(raw)] == raw for offset, raw in found)


def test_json_lines_and_a_bare_object_are_read():
    assert cut(b'{"id":1}\n{"id":2}\n') == [(0, b'{"id":1}'), (9, b'{"id":2}')]


def test_a_file_cut_short_anywhere_is_refused():
    content = b'[{"id": 1, "data": {"text": "a}]"}}, {"id": 2}]'
    for length in range(1, len(content)):
        with pytest.raises(InputError, match="cut short"):
            cut(content[:length])


@pytest.mark.parametrize("content", [b"[1, 2]", b'[{"id":1} {"id":2}]', b'[{"id":1}, [2]]', b'[{"id":1}] more'])
def test_other_json_is_refused(content):
    with pytest.raises(InputError, match="not a JSON list of tasks"):
        cut(content)


def test_deep_nesting_is_refused_within_the_first_block():
    file = io.BytesIO(b"[" * 10_000_000)
    with pytest.raises(InputError, match="nests deeper than the limit"):
        list(scan.objects(file, "a.json"))
    assert file.tell() < 1_000_000


def test_an_oversized_task_is_refused_without_reading_it_all(monkeypatch):
    monkeypatch.setattr(scan, "MAX_TASK_BYTES", 1_000_000)
    file = io.BytesIO(b'[{"data": "' + b"x" * 10_000_000)
    with pytest.raises(InputError, match="over the limit"):
        list(scan.objects(file, "a.json"))
    assert file.tell() < 2_000_000


@pytest.mark.parametrize("files", [1, 2])
def test_memory_does_not_hold_the_export(tmp_path, files):
    mask = result("brushlabels", {"rle": [200] * 20_000, "brushlabels": ["A"]})
    tasks = [{"id": n, "data": {"image": f"{n}.jpg"}, "annotations": [annotation(1, mask)]} for n in range(200)]
    paths = [save(tmp_path / f"{name}.json", tasks) for name in "ab"[:files]]
    read(save(tmp_path / "warm.json", tasks[:1]))
    tracemalloc.start()
    _, join = read_files(paths)
    votes = sum(len(task.annotations) for task in join)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert votes == 200 * files
    assert peak < paths[0].stat().st_size / 4
