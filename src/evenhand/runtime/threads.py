"""Use every core by running whole jobs side by side.

Each job keeps to one thread, so results are the same to the last bit on any number of cores.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

POOL = "evenhand"


def thread_count() -> int:
    """The cores that this process may use; `EVENHAND_THREADS` overrides it."""
    if chosen := os.environ.get("EVENHAND_THREADS"):
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map a job that releases the GIL over items, in order.

    A nested call runs in its caller. So does a lone job, whose own calls may then use the cores.
    """
    items = list(items)
    if min(thread_count(), len(items)) <= 1 or threading.current_thread().name.startswith(POOL):
        return [job(item) for item in items]
    context = copy_context()
    with ThreadPoolExecutor(thread_count(), thread_name_prefix=POOL) as pool:
        return list(pool.map(lambda item: context.copy().run(job, item), items))


def streamed(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`in_parallel` for more than fits in memory: it keeps only a few items ahead of its caller."""
    with ThreadPoolExecutor(thread_count(), thread_name_prefix=POOL) as pool:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(pool.submit(job, item))
            if len(started) > thread_count():
                yield started.popleft().result()
        yield from (future.result() for future in started)


def in_background(job: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
    """Start a job now, and give a function that waits for its result. An exit does not wait."""
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job(item))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future.result
