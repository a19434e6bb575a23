import multiprocessing
import sys
import threading

import pytest

from millsight.methods.threads import parallel_map, thread_count, thread_limit


def test_nested_work_runs_on_the_workers_own_thread():
    def outer(_):
        return set(parallel_map(lambda _: threading.get_ident(), range(4), n_jobs=2)) == {threading.get_ident()}

    assert parallel_map(outer, range(6), n_jobs=2) == [True] * 6


def test_a_limit_caps_what_is_called_inside():
    with thread_limit(1):
        assert thread_count(8) == 1
    assert thread_count(8) == 8


def exit_with_the_sum():
    sys.exit(sum(parallel_map(abs, [-1, -2], n_jobs=2)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_pool_works_after_a_fork():
    parallel_map(abs, range(9), n_jobs=2)
    child = multiprocessing.get_context("fork").Process(target=exit_with_the_sum, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 3
