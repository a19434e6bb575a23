"""Run the chosen benchmarks, or all of them, and print Markdown."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Speed, duration, markdown


def chosen(wanted: list[str]) -> Iterator[tuple[str, Callable]]:
    topics = {name.split(".")[0] for name in wanted}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name in ("__main__", "harness") or (wanted and module.name not in topics):
            continue
        for name, function in list(vars(importlib.import_module(f"benchmarks.{module.name}")).items()):
            full = f"{module.name}.{name.removeprefix('bench_')}"
            if name.startswith("bench_") and (not wanted or module.name in wanted or full in wanted):
                yield full, function


def cells(row: Speed) -> list[str]:
    ratio = row.peer_seconds / row.seconds
    target = "" if row.target is None else f"{row.target:g}x" + ("" if ratio >= row.target else " **missed**")
    return [row.work, duration(row.seconds), row.peer, duration(row.peer_seconds), f"{ratio:.3g}x", target, row.remark]


def main() -> None:
    speeds = []
    for name, function in chosen(sys.argv[1:]):
        print(f"running {name}", file=sys.stderr)
        try:
            for row in function():
                if isinstance(row, Speed):
                    speeds.append(cells(row))
                    print("  " + ", ".join(speeds[-1]), file=sys.stderr)
                else:
                    print(f"### {name}\n\n{row}\n", flush=True)
        except (ModuleNotFoundError, FileNotFoundError) as error:
            print(f"skipped {name}: {error}", file=sys.stderr)
    if speeds:
        print(markdown(["Work", "millsight", "Peer", "Its time", "Ratio", "Target", "Remark"], speeds))


main()
