"""Following a scored stream, batch by batch, and describing each event from its opening rows."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from millsight.jobs.monitor.model import MonitorModel, Watched
from millsight.methods.arrays import Flags, Floats
from millsight.methods.monitoring.chart import Scores
from millsight.methods.monitoring.episodes import describe, most_alike
from millsight.methods.monitoring.kernels import SETBACK

LEAD, OPENING = 100, 500
"""Rows shown before an event, and rows from its start that describe it."""
_MOST_TAGS, _LEAST_SHARE = 5, 0.1


@dataclass
class Suspect:
    """A tag's share of an event's contributions, and its mean in the event's opening rows."""

    name: str
    share: float
    mean: float


@dataclass
class Event:
    """Rows count from 0. The event runs from its first alarm to its last, and was declared at row `raised`."""

    number: int
    start: int
    raised: int
    start_seconds: float
    first_tag: str
    end: int = 0
    end_seconds: float = np.nan
    size: float = 0.0
    ongoing: bool = False
    kind: str = ""
    tags: list[Suspect] = field(default_factory=list)
    similar: str | None = None
    similarity: float | None = None


@dataclass
class CloseUp:
    """What the report draws of an event: every tag's share, and the raw rows from `first`."""

    event: Event
    shares: Floats
    first: int
    values: Floats
    seconds: Floats


@dataclass
class Stretch:
    """Consecutive rows, from row `first` of the stream."""

    first: int
    values: Floats
    breaks: Flags
    seconds: Floats
    scores: Scores

    @property
    def stop(self) -> int:
        return self.first + len(self.values)

    def between(self, start: int, stop: int) -> "Stretch":
        start = max(start, self.first)
        part = slice(start - self.first, stop - self.first)
        return Stretch(start, self.values[part], self.breaks[part], self.seconds[part], self.scores[part])

    def then(self, more: "Stretch") -> "Stretch":
        values = np.concatenate([self.values, more.values])
        breaks, seconds = np.append(self.breaks, more.breaks), np.append(self.seconds, more.seconds)
        return Stretch(self.first, values, breaks, seconds, Scores.joined([self.scores, more.scores]))


class EventLog:
    """Holds only the latest rows, and close-ups of the `detailed` largest events."""

    def __init__(self, model: MonitorModel, known: Mapping[str, Floats], detailed: int) -> None:
        self.events: list[Event] = []
        self.close_ups: list[CloseUp] = []
        self._chart, self._tags, self._known, self._detailed = model.chart, model.tags, known, detailed
        self._waiting: deque[Event] = deque()
        self._recent: Stretch | None = None
        self._calm = 0

    def add(self, watched: Watched, seconds: Floats) -> None:
        batch = Stretch(
            self._recent.stop if self._recent else 0, watched.values, watched.breaks, seconds, watched.scores
        )
        recent = self._recent.then(batch) if self._recent else batch
        numbers = batch.scores.event
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(numbers)]):
            if numbers[start] > len(self.events):
                self._open(recent, batch.first + start)
            if numbers[start]:
                self._extend(batch.between(batch.first + start, batch.first + stop))
        while self._waiting and self._waiting[0].start + OPENING <= recent.stop:
            self._describe(self._waiting.popleft(), recent)
        self._recent = recent.between(recent.stop - LEAD - OPENING - self._chart.limits.on_delay, recent.stop)

    def finish(self) -> None:
        if self._recent and self._recent.scores.event[-1]:
            self.events[-1].ongoing = True
        while self._recent and self._waiting:
            self._describe(self._waiting.popleft(), self._recent)
        self._keep_largest()

    def _keep_largest(self) -> None:
        largest = sorted(self.close_ups, key=lambda close_up: -weight(close_up.event))[: self._detailed]
        self.close_ups = sorted(largest, key=lambda close_up: close_up.event.number)

    def _open(self, recent: Stretch, raised: int) -> None:
        before = recent.between(raised - self._chart.limits.on_delay, raised + 1)
        quiet = np.flatnonzero(~before.scores.alarm)
        at = int(quiet[-1]) + 1 if len(quiet) else 0
        first_tag = self._tags[before.scores.top_tag[at]]
        event = Event(len(self.events) + 1, before.first + at, raised, float(before.seconds[at]), first_tag)
        event.size = float(before.scores.ratio[at:].max())
        self.events.append(event)
        self._waiting.append(event)
        self._calm = 0

    def _extend(self, rows: Stretch) -> None:
        """The end is the last alarm to outweigh the calm rows before it, so a stray one afterwards adds nothing."""
        event, alarm = self.events[-1], rows.scores.alarm
        balance = np.cumsum(np.where(alarm, SETBACK, -1)) - self._calm
        best = len(balance) - 1 - int(balance[::-1].argmax())
        if balance[best] >= 0:
            event.end, event.end_seconds = rows.first + best, float(rows.seconds[best])
        self._calm = int(max(balance[best], 0) - balance[-1])
        event.size = float(rows.scores.ratio[alarm].max(initial=event.size))

    def _describe(self, event: Event, recent: Stretch) -> None:
        opening = recent.between(event.start - 1, event.start + OPENING)
        own = np.flatnonzero(opening.scores.event == event.number)
        if len(own):
            opening = opening.between(opening.first, opening.first + int(own[-1]) + 1)
        episode = describe(self._chart, opening.values, opening.breaks, opening.scores)
        most = 1 if episode.kind == "suspected sensor fault" else _MOST_TAGS
        order = np.argsort(-episode.shares, kind="stable")[:most]
        for tag in order[episode.shares[order] >= min(_LEAST_SHARE, episode.shares.max() / 2)]:
            values = opening.values[opening.scores.alarm, tag]
            known = values[np.isfinite(values)]
            mean = float((known / len(known)).sum()) if len(known) else np.nan
            event.tags.append(Suspect(self._tags[tag], float(episode.shares[tag]), mean))
        event.kind = episode.kind
        event.similar, event.similarity = most_alike(episode.signature, self._known)
        shown = recent.between(event.start - LEAD, min(event.end + LEAD, event.start + OPENING))
        self._keep_largest()  # before the newest joins them, as it may still grow
        self.close_ups.append(CloseUp(event, episode.shares, shown.first, shown.values.copy(), shown.seconds.copy()))


def weight(event: Event) -> float:
    """How much an event matters: for how long, and how far over the limit."""
    return (event.end - event.start + 1) * float(np.log(event.size))
