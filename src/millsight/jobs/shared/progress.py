"""Progress on standard error: a bar with the time remaining on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

always_show = ContextVar("always_show", default=False)
"""Set by the command line. A Python caller sees progress only on a terminal."""

_LOG_EVERY = 10.0  # seconds


def say(text: str) -> None:
    if always_show.get() or _on_terminal():
        print(text, file=sys.stderr, flush=True)


def counting(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing how many are done."""
    if _on_terminal():
        yield from _bar(items, label, total)
        return
    say(f"{label} ...")
    start = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown > _LOG_EVERY and done != total:
            left = f" of {total}, about {(now - start) / done * (total - done):.0f} s left" if total else " done"
            say(f"{label}: {done}{left}")
            shown = now


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Explain the pause when numba first compiles a kernel."""
    from numba.core import event

    class Announcer(event.Listener):
        silent = not (always_show.get() or _on_terminal())

        def on_start(self, _: object) -> None:
            if not self.silent:
                self.silent = True
                print("Compiling for this processor. Only the first run waits for it.", file=sys.stderr, flush=True)

        def on_end(self, _: object) -> None:
            """Required by numba."""

    with event.install_listener("numba:compile", Announcer()):
        yield


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _bar(items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    from rich import progress
    from rich.console import Console

    text = progress.TextColumn("{task.description}", markup=False)
    columns = (text, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=label)
