"""Everything that `explain` found, and its form in ``result.json`` and the CSV files."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from millsight.jobs.explain.audit import Audit
from millsight.jobs.explain.candidates import Tag
from millsight.jobs.explain.design import Design
from millsight.jobs.explain.ranking import Suspect
from millsight.jobs.explain.survey import Survey
from millsight.jobs.explain.testing import Finding
from millsight.jobs.explain.zones import CELLS
from millsight.methods.arrays import Array, Floats


@dataclass
class Outcome:
    """`findings` are of all tags, and `suspects` the best of them. `draws` counts the shuffles and the real data."""

    design: Design
    suspects: list[Suspect]
    findings: list[Finding]
    draws: int
    paper: bool
    survey: Survey | None
    audit: Audit | None

    @property
    def significant(self) -> list[Suspect]:
        return [suspect for suspect in self.suspects if suspect.significant]

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(finding.view.tag.name for finding in self.findings)

    def label(self, tag: Tag) -> str:
        """The tag's name, with its station if another has the same."""
        return f"{tag.name} ({tag.station})" if tag.station and self._namesakes[tag.name] > 1 else tag.name

    def fractions(self, cells: Array) -> Floats:
        """Cell edges as fractions of the strip from the head."""
        start, stop = (0.0, 1.0) if self.survey is None else self.survey.window
        return np.minimum(start + (stop - start) * cells / CELLS, 1).round(4)

    def zone(self, suspect: Suspect) -> list[float] | None:
        return None if suspect.finding.along is None else self.fractions(suspect.finding.zone).tolist()

    def summary(self) -> dict[str, Any]:
        design, target = self.design, self.design.target
        return {
            "target": {"name": target.name, "station": target.station, "classes": target.classes},
            "coils": len(design.rows),
            "within": [{"name": name, "explains": share} for name, share in design.within.items()],
            "test": {"tags": len(self.findings), "shuffles": self.draws - 1, "groups": design.groups.max() + 1},
            "suspects": [self._entry(suspect) for suspect in self.suspects],
            "stations": [] if self.audit is None else self.audit.stations,
        }

    def tables(self) -> dict[str, pl.DataFrame]:
        rows = []
        for entry in map(self._entry, self.suspects):
            zone, effect = entry.pop("zone") or (None, None), entry.pop("effect")
            flat = {"zone_from": zone[0], "zone_to": zone[1], "effect": effect["shape"], "effect_size": effect["size"]}
            rows.append(entry | flat | {"twins": "; ".join(entry["twins"])})
        tables = {"suspects": pl.DataFrame(rows, infer_schema_length=None)} if rows else {}
        return tables if self.audit is None else tables | {"traces": self.audit.log, "unmatched": self.audit.unmatched}

    def _entry(self, suspect: Suspect) -> dict[str, Any]:
        effect = suspect.effect
        return {
            "name": suspect.tag.name,
            "station": suspect.tag.station,
            "zone": self.zone(suspect),
            "statistic": suspect.finding.view.statistic,
            "relevance": round(suspect.relevance, 5),
            "redundancy": round(suspect.redundancy, 5),
            "p_value": suspect.finding.p_value,
            "significant": suspect.significant,
            "stability": round(suspect.stability, 3),
            "twins": [self.label(tag) for tag in suspect.twins],
            "effect": {"shape": effect.shape, "size": float(f"{effect.size:.5g}"), "class": effect.of},
        }
