"""The thread pool under every kernel."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count(n_jobs: int | None = None) -> int:
    """Threads to use: `n_jobs` if positive, else every core, and never more than an enclosing `thread_limit`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = n_jobs if n_jobs is not None and n_jobs > 0 else cores
    return min(wanted, _limit.get() or wanted)


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Cap the threads of everything called inside."""
    token = _limit.set(thread_count(n_jobs))
    try:
        yield
    finally:
        _limit.reset(token)


def serial_blas() -> AbstractContextManager[Any]:
    """Keep NumPy's BLAS to one thread. Narrow products go faster with a block per thread than with each one split."""
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(size, "millsight", initializer=_limit.set, initargs=(1,))


def parallel_iter(function: Callable[[T], R], items: Iterable[T], n_jobs: int | None = None) -> Iterator[R]:
    """Yield results in order. Work inside a worker stays serial, so nested calls cannot deadlock."""
    tasks = list(items)
    if len(tasks) <= 1 or n_jobs == 1 or (threads := thread_count(n_jobs)) == 1:
        return map(function, tasks)
    return _pool(threads, os.getpid()).map(function, tasks)


def parallel_map(function: Callable[[T], R], items: Iterable[T], n_jobs: int | None = None) -> list[R]:
    """Apply `function` to each item on the pool.

    >>> parallel_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    return list(parallel_iter(function, items, n_jobs))


def blocks(count: int, size: int) -> list[slice]:
    """Cut `count` items into near-equal blocks of at most `size`. The cut ignores the thread count, so sums do too.

    >>> blocks(5, 3)
    [slice(0, 2, None), slice(2, 5, None)]
    """
    if count <= size:
        return [slice(0, count)]
    parts = max(1, -(-count // max(size, 1)))
    return [slice(a, b) for a, b in pairwise(count * i // parts for i in range(parts + 1))]
