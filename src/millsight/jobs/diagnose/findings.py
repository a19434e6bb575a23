"""The figures of a run, as ``result.json`` and the CSV files hold them."""

from typing import Any

import numpy as np
import polars as pl

from millsight.jobs.diagnose import evidence
from millsight.jobs.diagnose.learning import Learned
from millsight.jobs.diagnose.reading import History
from millsight.jobs.diagnose.search import ladder
from millsight.jobs.diagnose.selection import Selection
from millsight.jobs.diagnose.validation import Validation
from millsight.methods.arrays import Flags, Ints

_BANDS = [0.5, 0.7, 0.9, 0.97]


def validation_summary(history: History, validation: Validation | None) -> dict[str, Any]:
    if validation is None:
        return {"accuracy": None, "cases": 0, "folds": 0}
    right, tested = validation.right, np.bincount(validation.fault)
    bands = calibration(validation)
    return {
        "accuracy": right.mean(),
        "accuracy_interval": _interval(right, history.cases.group[validation.rows]),
        "accuracy_all_symptoms": validation.right_with_all.mean(),
        "accuracy_commonest_fault": tested.max() / len(right),
        "balanced_accuracy": (np.bincount(validation.fault, right)[tested > 0] / tested[tested > 0]).mean(),
        "calibration_error": np.average((bands["confidence"] - bands["accuracy"]).abs(), weights=bands["cases"]),
        "unknown_rate": validation.unknown.mean(),
        "cases": len(right),
        "folds": len(validation.folds),
        "split": history.basis,
    }


def _interval(right: Flags, groups: Ints) -> list[float]:
    """Wilson's 95% interval, for as many independent cases as the groups are worth."""
    share, count = right.mean(), float(len(np.unique(groups)))
    if variance := (np.bincount(groups, right - share) ** 2).sum() / len(right) ** 2:
        count = min(share * (1 - share) / variance, len(right))
    pull = 1.96**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((share + pull / 2 + np.array([-half, half])) / (1 + pull), 0, 1).tolist()


def calibration(validation: Validation) -> pl.DataFrame:
    """Stated confidence beside accuracy, in bands of confidence."""
    cases = {"confidence": validation.confidence, "accuracy": validation.right}
    bands = pl.DataFrame(cases).group_by(
        band=pl.Series(np.digitize(validation.confidence, _BANDS)), maintain_order=True
    )
    return bands.agg(pl.col("confidence", "accuracy").mean(), cases=pl.len()).drop("band").sort("confidence")


def comparison(history: History, learned: Learned, validation: Validation | None) -> list[dict[str, Any]]:
    """Each classifier's validated accuracy, or failing that the share of its own training cases it names."""
    if validation is None:
        cases = history.cases.only(learned.selection.kept).sample(5000, 0)
        columns, fault, key = learned.design.filled(cases.values), cases.fault, "reproduced"
        shares = {name: committee.shares(columns) for name, committee in learned.committees.items()}
    else:
        shares, fault, key = validation.shares, validation.fault, "accuracy"
    return [
        {"classifier": name, "accuracy": None, key: (own.argmax(axis=1) == fault).mean()}
        for name, own in shares.items()
    ]


def symptom_table(history: History, selection: Selection, validation: Validation | None) -> pl.DataFrame:
    """Kept symptoms first, each part in the order that chose them."""
    names, kept = history.encoder.names, selection.kept
    twin = evidence.twins(history, kept)
    folds = [set(fold.selection.kept) for fold in validation.folds] if validation else []
    entropy = selection.entropy
    rank = np.argsort(entropy.order) + 1
    rows = [
        (
            names[index],
            int(index in kept),
            sum(index in fold for fold in folds) if folds else None,
            int(rank[index]),
            entropy.scores[index] / (entropy.entropies[0] or 1.0),
            names[twin[index]] if index in twin else None,
        )
        for index in sorted(selection.order.tolist(), key=lambda index: index not in kept)
    ]
    schema = {"symptom": str, "kept": int, "folds_kept": int, "entropy_rank": int, "entropy_change": float, "twin": str}
    return pl.DataFrame(rows + [(name, 0, None, None, 0.0, None) for name in history.constant], schema, orient="row")


def curve_table(selection: Selection, validation: Validation | None) -> pl.DataFrame:
    """Against the number of symptoms: the change in entropy, and each order's accuracy on the test cases."""
    curve = pl.DataFrame({"symptoms": selection.entropy.sizes, "entropy_change": selection.entropy.changes})
    if validation is None:
        return curve
    accuracy = {
        f"accuracy_{name}_order": sum(fold.selection.curves[name].right for fold in validation.folds)
        / len(validation.rows)
        for name in selection.curves
    }
    tried = pl.DataFrame({"symptoms": ladder(len(selection.order)), **accuracy})
    return curve.join(tried, "symptoms", "full", coalesce=True).sort("symptoms", descending=True)


def confusion(history: History, validation: Validation) -> Ints:
    """Confirmed faults by diagnoses."""
    count = history.cases.faults
    return np.bincount(validation.fault * count + validation.diagnosis, minlength=count**2).reshape(count, count)


def fault_table(history: History, learned: Learned, validation: Validation | None) -> pl.DataFrame:
    count = history.cases.faults
    counts = confusion(history, validation) if validation else np.zeros((count, count), np.int64)
    wrong = counts * (1 - np.eye(count, dtype=int))
    with np.errstate(invalid="ignore"):
        columns = {
            "fault": history.faults,
            "cases": history.cases.counts,
            "tested": counts.sum(axis=1),
            "recall": counts.diagonal() / counts.sum(axis=1),
            "precision": counts.diagonal() / counts.sum(axis=0),
            "mistaken_for": pl.Series(
                [history.faults[row.argmax()] if row.any() else None for row in wrong], dtype=pl.String
            ),
            "unknown_if_new": learned.caught,
        }
    return pl.DataFrame(columns, nan_to_null=True)


def tested_cases(history: History, validation: Validation) -> pl.DataFrame:
    return evidence.case_table(
        history,
        validation.rows,
        diagnosis=pl.Series(history.faults).gather(validation.diagnosis),
        confidence=validation.confidence.round(4),
        unknown=validation.unknown.astype(np.int64),
        fold=np.repeat(np.arange(len(validation.folds)) + 1, [len(fold.rows) for fold in validation.folds]),
    ).sort("row")
