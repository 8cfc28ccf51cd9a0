"""Running jobs, with a bounded number in flight."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from labelquorum_worker.jobs import Job, Reply


class Runner(ABC):
    @abstractmethod
    def map(self, jobs: Iterable[Job[Reply]]) -> Iterator[Reply]:
        """Replies in the order of the jobs, which are drawn only as there is room for them."""

    def run(self, job: Job[Reply]) -> Reply:
        (reply,) = self.map([job])
        return reply

    def depth(self) -> int:
        """Jobs that wait for a worker."""
        return 0


class LocalRunner(Runner):
    """One thread beside the caller's, so that a page is compared while Label Studio prepares the next."""

    def map(self, jobs: Iterable[Job[Reply]]) -> Iterator[Reply]:
        with ThreadPoolExecutor(1, "labelquorum-job") as thread:
            yield from in_flight((thread.submit(job.run).result for job in jobs), 2)


def in_flight(started: Iterable[Callable[[], Reply]], limit: int) -> Iterator[Reply]:
    """Drawing from `started` starts a job, and gives the function that waits for its reply."""
    waiting: deque[Callable[[], Reply]] = deque()
    for wait in started:
        waiting.append(wait)
        if len(waiting) >= limit:
            yield waiting.popleft()()
    while waiting:
        yield waiting.popleft()()


def runner_for(redis_url: str | None) -> Runner:
    if redis_url is None:
        return LocalRunner()
    from labelquorum_worker.queue import RqRunner

    return RqRunner(redis_url)
