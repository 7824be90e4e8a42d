"""One pool of threads for all of a reader's work, sized to the CPUs that the process may use."""

import functools
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any


def usable_cpus() -> int:
    return max(1, math.ceil(min([os.process_cpu_count() or 1, *cpu_quotas(Path("/"))])))


def cpu_quotas(root: Path) -> Iterator[float]:
    """The limits, in CPUs, of this process's control group and its ancestors (cgroup v2 and v1)."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            mount, names = "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, names = "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError):
                quota, period = " ".join((root / mount / folder / name).read_text() for name in names).split()
                if quota not in ("max", "-1"):
                    yield int(quota) / int(period)


class Workers:
    """Spreads work over threads. Jobs may nest: a picture of a batch shares out its tiles when threads fall idle."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self.threads = min(threads, usable_cpus()) if threads else usable_cpus()
        self._pools: dict[int, ThreadPoolExecutor] = {}

    @property
    def _pool(self) -> ThreadPoolExecutor:
        process = os.getpid()  # threads do not survive a fork
        return self._pools.get(process) or self._pools.setdefault(process, ThreadPoolExecutor(self.threads))

    def submit[Result](self, job: Callable[[], Result]) -> Future[Result]:
        try:
            return self._pool.submit(job)
        except RuntimeError:  # Python closes its pools when the main thread ends, though other threads may read on
            done: Future[Result] = Future()
            done.set_result(job())
            return done

    def map[Item, Result](self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The job's result for each item. The caller works too, so a busy pool cannot block it."""
        waiting, results = deque(enumerate(items)), {}

        def drain() -> None:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = job(item)

        helpers = [self.submit(drain) for _ in range(min(self.threads, len(items)) - 1)]
        try:
            drain()
        finally:
            waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results.pop(index) for index in range(len(items))]

    def both[Item, Result](self, first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
        jobs: list[Callable[[], Any]] = [first, second]
        one, other = self.map(lambda job: job(), jobs)
        return one, other

    def stream[Item, Result](self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The job's results in order, taking only a few items ahead of the consumer."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self.submit(functools.partial(job, item)))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()
