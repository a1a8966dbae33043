"""Use every core by running whole jobs side by side.

Each job keeps to one thread, so results are the same to the last bit on any number of cores.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_POOL: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def thread_count() -> int:
    """The cores that this process may use; `EVENHAND_THREADS` overrides it."""
    if chosen := os.environ.get("EVENHAND_THREADS"):
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map a job that releases the GIL over items, in order.

    A nested call works through its own items, and any thread that has nothing to do joins in.
    """
    items = list(items)
    if min(thread_count(), len(items)) <= 1:
        return [job(item) for item in items]
    context, outer = copy_context(), _POOL.get()
    with nullcontext(outer) if outer else ThreadPoolExecutor(thread_count()) as pool:
        context.run(_POOL.set, pool)
        results: list[Future[Result]] = [Future() for _ in items]
        calls = (partial(context.copy().run, job, item) for item in items)
        waiting = deque(zip(results, calls, strict=True))
        try:
            for _ in range(thread_count()):
                pool.submit(_work_through, waiting)
            if outer:
                _work_through(waiting)
            return [result.result() for result in results]
        finally:
            waiting.clear()


def _work_through(waiting: deque[tuple[Future[Result], Any]]) -> None:
    """After an error, no later item begins."""
    with suppress(IndexError):  # another thread may take the last one
        while True:
            result, call = waiting.popleft()
            try:
                result.set_result(call())
            except BaseException as error:
                waiting.clear()
                result.set_exception(error)


def streamed(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`in_parallel` for more than fits in memory: it keeps only a few items ahead of its caller."""
    with ThreadPoolExecutor(thread_count()) as pool:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(pool.submit(job, item))
            if len(started) > thread_count():
                yield started.popleft().result()
        yield from (future.result() for future in started)


def in_background(job: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
    """Start a job now, and give a function that waits for its result. An exit does not wait."""
    result: Future[Result] = Future()
    waiting = deque([(result, partial(job, item))])
    threading.Thread(target=_work_through, args=[waiting], daemon=True).start()
    return result.result
