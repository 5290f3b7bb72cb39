"""Running independent calls in several processes."""

import multiprocessing
import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def in_parallel(calls: Sequence[Callable[[], Result]], processes: int) -> Iterator[Result]:
    """The results of the calls, in their order."""
    if processes == 1:
        yield from map(operator.call, calls)
        return
    # Forked, as a spawned process would run the calling script again.
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(min(processes, len(calls)), context, _end_with_parent) as pool:
        yield from pool.map(operator.call, calls)


def _end_with_parent() -> None:
    """A worker that outlived a killed job would wait for ever, and hold the job's lock."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
