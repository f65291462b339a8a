"""The queue of work that a later frame would otherwise do, such as opening a font.

A job only fills caches. The queue reads the wall clock, but neither game state nor rendering
depends on its progress.
"""

import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, wait
from math import inf
from time import perf_counter
from typing import Any

from t2sfsm.stage import Scene

_FRAME_BUDGET_SECONDS = 0.001
_MAX_JOB_COUNT = 64  # A game that is never drawn never empties the queue.

type PrefetchJob = Iterator[object]
"""An iterator whose steps take at most about 2 ms. It waits for a `Future` by yielding it."""


class Prefetchable:
    """A scene or actor that supplies a prefetch job when its scene is first drawn."""

    def create_prefetch_job(self, game: Any) -> PrefetchJob:
        """Return a job that only fills caches. It may run at any later time, or never."""
        raise NotImplementedError


class PrefetchQueue:
    """Runs jobs for 1 ms after each drawn frame, unless that frame was slower than the last."""

    def __init__(self) -> None:
        self._jobs: deque[PrefetchJob] = deque(maxlen=_MAX_JOB_COUNT)
        self._scene_id = 0
        self._frame_start_time: float | None = None
        self._previous_frame_seconds = inf

    def add(self, job: PrefetchJob) -> None:
        """Run `job` before the queued jobs, as the latest request is needed soonest."""
        self._jobs.appendleft(job)

    def begin_frame(self) -> None:
        """Record the frame's start time."""
        self._frame_start_time = perf_counter()

    def skip_frame(self) -> None:
        """Run no job at the end of this frame."""
        self._frame_start_time = None

    def end_frame(self, scene: Scene, game: object) -> None:
        """Run jobs until the frame budget is spent.

        Args:
            scene: The top scene. If it has changed, its `Prefetchable` objects are queued.
            game: The argument for `create_prefetch_job`.
        """
        if self._frame_start_time is None:
            return
        now = perf_counter()
        frame_seconds = now - self._frame_start_time
        is_slow = frame_seconds > self._previous_frame_seconds + _FRAME_BUDGET_SECONDS
        self._frame_start_time = None
        self._previous_frame_seconds = frame_seconds
        if is_slow:
            return
        if id(scene) != self._scene_id:
            self._scene_id = id(scene)
            self.add(_prefetch_scene(scene, game))
        self.run_until(now + _FRAME_BUDGET_SECONDS)

    def run_until(self, deadline: float) -> None:
        """Run jobs until the queue is empty or `perf_counter()` reaches `deadline`."""
        while self._jobs and perf_counter() < deadline:
            job = self._jobs.popleft()
            try:
                step_result = next(job)
            except StopIteration:
                continue
            except Exception:  # The frame that needs the result raises the same error.
                logging.getLogger("t2sfsm").debug("Prefetch job %r failed", job, exc_info=True)
                continue
            if isinstance(step_result, Future):
                self._jobs.append(job)  # Other jobs run while the worker thread is busy.
                wait([step_result], deadline - perf_counter())
            else:
                self._jobs.appendleft(job)


def _prefetch_scene(scene: Scene, game: object) -> PrefetchJob:
    for obj in (scene, *scene.actors):
        if isinstance(obj, Prefetchable):
            yield from obj.create_prefetch_job(game)
            yield None
