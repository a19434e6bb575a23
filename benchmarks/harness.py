"""What every benchmark shares. A topic is a module whose `bench_*` functions yield `Speed` rows or Markdown text."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass
class Speed:
    """`target` is the least acceptable ratio of the peer's time to ours."""

    work: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None = None
    remark: str = ""


def best_time(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """Best of `repeats`, after a warm-up and a pause in which the other side's threads stop spinning."""
    time.sleep(0.2)
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def fastest(peers: dict[str, Callable[[], object]], repeats: int = 3) -> tuple[str, float]:
    """The name and time of the fastest peer."""
    return min(((name, best_time(work, repeats)) for name, work in peers.items()), key=lambda pair: pair[1])


_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_command(*arguments: object) -> tuple[float, float]:
    """Run ``millsight`` in a new process, and return its seconds and its peak memory in GB (Linux)."""
    command = [sys.executable, "-S", "-c", _MEASURED, sys.executable, "-m", "millsight", *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, int(done.stdout) * 1024 / 1e9


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
