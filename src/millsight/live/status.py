"""How each stream stands, as JSON and as Prometheus metrics."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any

from millsight.live.stream import Stream

_METRICS = {
    "rows_total": "Rows taken.",
    "measurements_total": "Measurements taken.",
    "dropped_measurements_total": "Measurements given up because their rows never came.",
    "unlearned_measurements_total": "Measurements that came too late for a soft sensor to learn from.",
    "waiting_measurements": "Measurements waiting for their rows.",
    "repeated_total": "Rows and measurements that had been sent before.",
    "refused_total": "Requests and messages refused.",
    "events_total": "Alarm events begun.",
    "event_open": "1 during an alarm event.",
    "data_stopped": "1 if rows have stopped coming.",
    "last_row_timestamp_seconds": "When the last row came.",
    "recent_rmse": "Root mean square error over the latest measurements.",
    "recent_coverage": "Share of the latest measurements inside their intervals.",
    "mqtt_connected": "1 while subscribed at the broker.",
}


def status_of(stream: Stream) -> dict[str, Any]:
    model, now = stream.model, time.time()
    with stream.store.lock:
        ledger = stream.course.ledger
        flow = "waiting" if ledger.last_row_at is None else "stopped" if ledger.has_stopped(now) else "running"
        return {
            "name": stream.name,
            "job": model.job,
            "sha256": stream.sha256,
            "inputs": model.encoder.names,
            "units": {column.name: column.unit for column in model.encoder.inputs if column.unit},
            "categories": {column.name: column.levels for column in model.encoder.inputs if column.levels is not None},
            "time": model.time,
            "targets": stream.traits.targets,
            "columns": stream.columns,
            "rows": ledger.rows,
            "measurements": ledger.measurements,
            "waiting_measurements": sum(map(len, ledger.waiting.values())),
            "dropped_measurements": ledger.dropped,
            "unlearned_measurements": ledger.too_late,
            "repeated": stream.traffic["repeated"],
            "refused": stream.traffic["refused"],
            "errors": {target: errors.public() for target, errors in zip(stream.traits.targets, ledger.errors)},
            "events": ledger.log.events[-1].number if ledger.log.events else 0,
            "event_open": ledger.log.current is not None,
            "flow": flow,
            "last_row_at": ledger.last_row_at,
        }


def metrics(streams: Iterable[Stream], mqtt_connected: bool | None) -> str:
    """The Prometheus text format."""
    samples = [sample for stream in streams for sample in _samples(status_of(stream))]
    samples.append(("mqtt_connected", {}, mqtt_connected))
    lines = []
    for name, meaning in _METRICS.items():
        lines.append(f"# HELP millsight_{name} {meaning}")
        lines.append(f"# TYPE millsight_{name} {'counter' if name.endswith('_total') else 'gauge'}")
        lines += [
            f"millsight_{name}{_labels(labels)} {value + 0}"
            for metric, labels, value in samples
            if metric == name and value is not None and math.isfinite(value)
        ]
    return "\n".join(lines) + "\n"


def _samples(status: dict[str, Any]) -> Iterator[tuple[str, dict[str, str], Any]]:
    labels = {"model": status["name"]}
    for name in _METRICS:
        yield name, labels, status.get(name.removesuffix("_total"))
    yield "data_stopped", labels, status["flow"] == "stopped"
    yield "last_row_timestamp_seconds", labels, status["last_row_at"]
    for target, errors in status["errors"].items():
        for key in ("recent_rmse", "recent_coverage"):
            yield key, labels | {"target": target}, errors[key]


def _labels(labels: dict[str, str]) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    pairs = ",".join(f'{key}="{value.translate(escapes)}"' for key, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""
