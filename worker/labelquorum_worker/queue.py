"""Jobs on RQ workers.

RQ carries only a key. The job and its reply lie beside it as they are, since RQ would spend longer compressing a page
of masks than a worker spends comparing it.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import msgspec
import rq
from redis import Redis, RedisError
from rq.job import JobStatus
from rq.serializers import JSONSerializer
from rq.worker_pool import WorkerPool

from labelquorum.errors import InputError, LabelquorumError
from labelquorum_worker.environment import Environment, without_login
from labelquorum_worker.jobs import Job, Reply, perform
from labelquorum_worker.runner import Runner, in_flight
from labelquorum_worker.spec import code_version

log = logging.getLogger(__name__)

# Workers with other code never take our jobs, since the cache would keep their replies as ours.
QUEUE = f"labelquorum-{code_version()}"
_JOB_SECONDS = 3_600
# A running job renews its mark every second. One whose mark has lapsed lost its worker, and is queued again.
_ALIVE_SECONDS = 8
_ATTEMPTS = 3
# Workers that start together with the backend need this long for their imports.
_NO_WORKER_SECONDS = 20
_WORKER_TTL_SECONDS = 30
# Redis takes at most 512 MB in one value.
_PIECE_BYTES = 64_000_000
_DONE, _FAILED = b"+", b"-"


class RqRunner(Runner):
    def __init__(self, redis_url: str) -> None:
        self._url = redis_url
        self._redis: Any = _connect(redis_url)
        self._queue = rq.Queue(QUEUE, self._redis, serializer=JSONSerializer)

    def workers(self) -> int:
        with _reaching(self._url):
            return len(rq.Worker.all(queue=self._queue, serializer=JSONSerializer))

    def depth(self) -> int:
        with _reaching(self._url):
            return self._queue.count

    def map(self, jobs: Iterable[Job[Reply]]) -> Iterator[Reply]:
        keys: set[str] = set()
        with _reaching(self._url):
            try:
                # Two for each worker, so that none idles while its reply is stored.
                limit = 2 * max(1, rq.Worker.count(queue=self._queue))
                yield from in_flight((self._start(job, keys) for job in jobs), limit)
            finally:
                for key in keys:
                    self._redis.delete(key, f"{key}:reply")

    def _start(self, job: Job[Reply], keys: set[str]) -> Callable[[], Reply]:
        key, packed = f"labelquorum:job:{uuid.uuid4().hex}", memoryview(msgspec.msgpack.encode(job))
        keys.add(key)
        with self._redis.pipeline() as batch:
            for start in range(0, len(packed), _PIECE_BYTES):
                batch.rpush(key, packed[start : start + _PIECE_BYTES])
            batch.expire(key, _JOB_SECONDS).execute()
        queued, shape = self._enqueue(key), job.reply_type

        def wait() -> Reply:
            reply = self._reply(key, queued)
            self._redis.delete(key)
            keys.remove(key)
            if reply[:1] == _FAILED:
                raise LabelquorumError(f"A job failed on a worker: {reply[1:].decode()}. The worker's log has more.")
            return cast(Reply, msgspec.msgpack.decode(memoryview(reply)[1:], type=shape))

        return wait

    def _enqueue(self, key: str) -> rq.job.Job:
        lifetimes = {"job_timeout": _JOB_SECONDS, "ttl": _JOB_SECONDS, "failure_ttl": _JOB_SECONDS, "result_ttl": 0}
        return self._queue.enqueue(work_on, key, **lifetimes)

    def _reply(self, key: str, queued: rq.job.Job) -> bytes:
        attempts, last_sign = 1, time.monotonic()
        while not (found := self._redis.blpop([f"{key}:reply"], 1)):
            if not self._redis.exists(key):
                raise LabelquorumError("Redis lost a job, as it does when it restarts. Run the command again.")
            waits = self._redis.hget(queued.key, "status") == JobStatus.QUEUED.value.encode()
            in_line = waits and self._redis.lpos(self._queue.key, queued.id) is not None
            silence = time.monotonic() - last_sign
            if self._redis.exists(f"{key}:alive") or (in_line and self.workers()):
                last_sign = time.monotonic()
            elif in_line and silence > _NO_WORKER_SECONDS:
                queued.delete()
                raise LabelquorumError(
                    f"No worker listens on the queue {QUEUE}. Run `labelquorum worker` of the same release with the "
                    "same REDIS_URL, or unset REDIS_URL to work without a queue."
                )
            elif not in_line and silence > 2:
                if attempts == _ATTEMPTS:
                    raise LabelquorumError(f"{_ATTEMPTS} workers died on one job. Check that they have enough memory.")
                attempts, last_sign, queued = attempts + 1, time.monotonic(), self._enqueue(key)
        return bytes(found[1])


def work_on(key: str) -> None:
    """The one function that RQ calls."""
    job = cast(rq.job.Job, rq.get_current_job())
    redis: Any = job.connection
    with _alive(redis, key, f"{rq.Worker.redis_worker_namespace_prefix}{job.worker_name}"):
        if not (pieces := redis.lrange(key, 0, -1)):
            return  # nobody waits for it any longer
        try:
            reply = _DONE + perform(b"".join(pieces))
        except Exception as error:
            log.exception("A job failed")
            reply = _FAILED + f"{type(error).__name__}: {error}".encode(errors="replace")
        redis.pipeline().rpush(f"{key}:reply", reply).expire(f"{key}:reply", _JOB_SECONDS).execute()


@contextmanager
def _alive(redis: Redis, key: str, worker_key: str) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        with suppress(RedisError):
            while redis.set(f"{key}:alive", 1, ex=_ALIVE_SECONDS) and not done.wait(1):
                # RQ would list a worker that was killed for as long as its job may run.
                redis.expire(worker_key, _WORKER_TTL_SECONDS)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class _OurJob(rq.job.Job):
    @property
    def func(self) -> Callable[[str], None]:
        """RQ would call whatever function the data in Redis names."""
        return work_on


class _Worker(rq.SimpleWorker):
    """Runs jobs in its own process, so that kernels are loaded once and not for each job."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.update(worker_ttl=_WORKER_TTL_SECONDS, log_job_description=False)
        super().__init__(*args, **options)
        self.max_connection_wait_time = 5

    def heartbeat(self, *args: Any, **options: Any) -> None:
        """RQ does not register a worker again with a Redis that has restarted."""
        if not self.connection.hexists(self.key, "birth"):
            self.connection.delete(self.key)
            self.register_birth()  # type: ignore[no-untyped-call]
        super().heartbeat(*args, **options)

    def subscribe(self) -> None:
        """We send workers no commands, and the thread that listens for them can hold up a shutdown."""

    def work(self, *args: Any, **options: Any) -> bool:
        options.update(with_scheduler=False)
        return super().work(*args, **options)


def run_workers(environment: Environment, count: int) -> None:
    """Until SIGINT or SIGTERM. A worker that dies is replaced by a fork of this process, which has its imports."""
    if not environment.redis_url:
        raise InputError("Set REDIS_URL, such as redis://localhost:6379/0. Without it, the backend needs no workers.")
    redis = _connect(environment.redis_url)
    with _reaching(environment.redis_url):
        redis.ping()
    log.info("Starting %d worker(s) on the queue %s", count, QUEUE)
    logging.getLogger("rq").setLevel(logging.WARNING)  # it would write four lines for each job
    pool = WorkerPool([QUEUE], redis, count, _Worker, cast(Any, JSONSerializer), _OurJob)
    pool.start(logging_level="WARNING")


def _connect(url: str) -> Redis:
    try:
        return Redis.from_url(url, socket_connect_timeout=5, socket_timeout=60)
    except ValueError:
        raise InputError("REDIS_URL must be an address such as redis://:password@localhost:6379/0.") from None


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise LabelquorumError(
            f"Cannot use Redis at {without_login(url).partition('?')[0]}: {str(error).rstrip('.')}. "
            "Check that it runs and REDIS_URL, or unset REDIS_URL to work without a queue."
        ) from None
