"""What a report is made of. Every string is plain text, and is escaped when the page is rendered."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from millsight.report.chart import Chart


@dataclass
class Link:
    """A cell that points to another file of the same output, by relative path."""

    text: str
    path: str

    def __str__(self) -> str:
        return self.text


@dataclass
class Grid:
    """A table. Floats are rounded for reading, and rows past `shown` are folded away. As for a chart,
    `title` stands above it and `caption` below.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    caption: str = ""
    shown: int = 15
    strong: Sequence[int] = ()  # rows to emphasise


@dataclass
class Panels:
    """Charts side by side, wrapping on a narrow page."""

    charts: Sequence[Chart]


@dataclass
class Heading:
    text: str


Block = str | Heading | Grid | Chart | Panels


@dataclass
class Section:
    """A string among the blocks is a paragraph."""

    title: str
    blocks: Sequence[Block]


@dataclass
class Page:
    """`answer` is a few plain sentences; `figures` maps a label to a headline value; `warnings` stand under them."""

    title: str
    answer: Sequence[str]
    sections: Sequence[Section]
    figures: dict[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    subtitle: str = ""
