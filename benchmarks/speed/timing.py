"""How work is timed and compared."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from labelquorum.pipeline.analysis import Source, compare_all, conclude
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import parse_config
from labelquorum.results.model import Task
from labelquorum.settings import Settings

COMPARISON = ("work", "labelquorum", "fastest peer", "its time", "ratio", "target")
COMMAND = Path(sys.executable).with_name("labelquorum")

_REPEATS = 5
_ENOUGH_SECONDS = 3


def seconds(work: Callable[[], object]) -> float:
    """The least CPU time of up to five runs, and of at least two, since the first may load or compile code."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < _REPEATS and sum(times) < _ENOUGH_SECONDS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def process(*command: object) -> tuple[float, float]:
    """The wall seconds and peak megabytes of a whole process."""
    start = time.perf_counter()
    child = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def shown(time_taken: float) -> str:
    return f"{time_taken:.2f} s" if time_taken >= 1 else f"{time_taken * 1000:.3g} ms"


def compared(work: str, ours: float, peers: Mapping[str, float], target: float) -> tuple[str, ...]:
    peer = min(peers, key=peers.__getitem__)
    ratio = peers[peer] / ours
    goal = f"{target:g}x" if ratio >= target else f"{target:g}x, **short**"
    return work, shown(ours), peer, shown(peers[peer]), f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x", goal


def consensus(export: bytes, config: str, settings: Settings | None = None) -> bytes:
    """All four steps: an export's JSON in, each task's results out as JSON."""
    pipeline = Pipeline(parse_config(config), settings or Settings())
    summaries = compare_all(pipeline, msgspec.json.decode(export, type=list[Task]))
    merged = conclude(Source(title="benchmark"), pipeline, summaries).merged
    return msgspec.json.encode([task.result for task in merged.values()])
