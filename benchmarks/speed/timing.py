"""How work is timed and compared."""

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
# A child's peak memory starts at its parent's, so a small process of its own starts the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
    done = subprocess.run([sys.executable, "-S", "-c", _MEASURE, *map(str, command)], capture_output=True, check=True)
    taken, kilobytes = map(float, done.stdout.split())
    return taken, kilobytes / 1024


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
