"""Timing contenders side by side on a machine that may be busy with other things."""

import gc
from contextlib import contextmanager
from time import process_time

BUDGET_SECONDS = 1.5  # a contender that has used this much skips the remaining rounds


@contextmanager
def freeze_collector():
    """Exclude the existing objects from garbage collection, as `Game.run` does."""
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def measure_best_times(contenders, calls, rounds=7):
    """Return each contender's minimum CPU seconds per call, over interleaved rounds.

    `contenders` maps names to pairs of functions: one to time, and one that returns the work done
    so far, which must be equal after every round.
    """
    times = {name: [] for name in contenders}
    with (
        freeze_collector()
    ):  # so that a collection in one contender does not walk the others' objects
        for _ in range(rounds):
            work = {}
            for name, (step, work_done) in contenders.items():
                if sum(times[name]) < BUDGET_SECONDS:
                    start = process_time()
                    for _ in range(calls):
                        step()
                    times[name].append(process_time() - start)
                    work[name] = work_done()
            assert len({*work.values()}) <= 1 and all(work.values()), f"unequal work: {work}"
    return {name: min(durations) / calls for name, durations in times.items()}


def measure_frame_rows(workload, contenders, frames, rounds=7):
    for name, seconds in measure_best_times(contenders, frames, rounds).items():
        yield workload, name, seconds * 1e3, "ms/frame"


def measure_seconds(function):
    """Return the CPU seconds that one call of `function` takes."""
    start = process_time()
    function()
    return process_time() - start
