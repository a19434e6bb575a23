"""How well the replay went, as the numbers of ``result.json``."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from millsight.jobs.track.replay import Replay
from millsight.methods.arrays import Floats, Ints
from millsight.methods.sensing.inputs import robust_scale
from millsight.methods.sensing.warmup import BUDGET, Settings, WarmUp

_MOST_REGIMES = 200


def rms(errors: Floats) -> float:
    """NaN if there are none."""
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan


def _finite(values: Floats) -> Floats:
    """Loggers write the largest float for "no reading", and its square would overflow."""
    return np.clip(values, -1e100, 1e100)


@dataclass
class Judged:
    """The measured rows after the warm-up, counted from its end, and each method's errors on them."""

    rows: Ints
    errors: dict[str, Floats]
    covered: float

    @classmethod
    def of(cls, replay: Replay, target: str, truth: Floats, last_known: Floats) -> "Judged":
        rows = np.flatnonzero(~np.isnan(truth))
        predicted, low, high = (replay.columns[f"{target}_{end}"][rows] for end in ("pred", "low", "high"))
        answers = {"sensor": predicted, "last_value": last_known[rows]}
        answers |= {name: one[rows] for name, one in replay.baselines.items()}
        errors = {name: _finite(one) - _finite(truth[rows]) for name, one in answers.items()}
        return cls(rows, errors, float(np.mean((low <= truth[rows]) & (truth[rows] <= high))))

    def validation(self, doubted: Ints) -> dict[str, Any]:
        found: dict[str, Any] = {"rows": len(self.rows), "coverage": self.covered}
        for name, errors in self.errors.items():
            suffix = "" if name == "sensor" else f"_{name}"
            found |= {f"rmse{suffix}": rms(errors), f"mae{suffix}": float(np.abs(errors).mean())}
        trusted = ~np.isin(self.rows, doubted)
        return found | {"doubted": int((~trusted).sum()), "rmse_trusted": rms(self.errors["sensor"][trusted])}


def regimes(
    replay: Replay, judged: Judged, tags: Floats, early: WarmUp, names: list[str], warmup: int
) -> list[dict[str, Any]]:
    """The regimes that held the most rows, in their order of appearance, each with its least usual tags."""
    labels = replay.columns["regime"]
    numbers, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    centres, spreads = early.tag_scale
    found = []
    for index in np.sort(np.argsort(-counts, kind="stable")[:_MOST_REGIMES]):
        rows = np.flatnonzero(labels == numbers[index])
        sample = tags[rows[:: 1 + len(rows) // 500]]
        typical = robust_scale(sample)[0]
        apart = np.abs(typical - centres) / spreads * np.isfinite(sample).any(axis=0)
        found.append(
            {
                "regime": numbers[index],
                "new": numbers[index] > replay.first_regimes,
                "first_row": warmup + firsts[index] + 1,
                "rows": counts[index],
                "rmse": rms(judged.errors["sensor"][labels[judged.rows] == numbers[index]]),
                "marks": {
                    names[tag]: typical[tag] for tag in np.argsort(-apart, kind="stable")[:2] if apart[tag] > 0.5
                },
            }
        )
    return found


def chosen(settings: Settings, names: list[str], shares: Floats) -> dict[str, Any]:
    """The settings in the user's terms, and the weight of each answer at the end of the file."""
    fourth = "steady" if settings.dynamic else "offset"
    return {
        "lags": [{"name": names[tag], "rows": rows} for tag, rows in settings.lags],
        "predicts": "change" if settings.dynamic else "level",
        **{name: getattr(settings, name) for name in ("kernel", "gamma", "C", "weighted", "radius", "thinning")},
        "budget": BUDGET,
        "linear": settings.linear._asdict(),
        "shares": dict(zip(["local", "global", "linear", fourth], shares)),
    }
