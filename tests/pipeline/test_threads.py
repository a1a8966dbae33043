"""Jobs run side by side, and nested jobs share the same threads."""

import threading
from functools import partial

import pytest

from evenhand.runtime.threads import in_parallel


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("EVENHAND_THREADS", "3")


def test_nested_jobs_keep_their_order_and_use_no_more_threads():
    threads = set()

    def tree(depth, label):
        threads.add(threading.get_ident())
        return (
            in_parallel(partial(tree, depth - 1), [label + end for end in "abc"])
            if depth
            else label
        )

    expected = [[[x + y + z for z in "abc"] for y in "abc"] for x in "abc"]
    assert tree(3, "") == expected
    assert len(threads - {threading.get_ident()}) <= 3


def test_an_idle_thread_joins_a_nested_job():
    both = threading.Barrier(2, timeout=30)
    done = in_parallel(lambda count: in_parallel(lambda _: both.wait(), range(count)), [0, 2])
    assert sorted(done[1]) == [0, 1]


@pytest.mark.parametrize("error", [IndexError, KeyboardInterrupt])
def test_the_first_error_in_order_reaches_the_caller(error):
    def job(number):
        if number >= 3:
            raise error(number)

    with pytest.raises(error, match=r"^3$"):
        in_parallel(lambda _: in_parallel(job, range(50)), range(4))
