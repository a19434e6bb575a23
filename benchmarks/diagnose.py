"""`diagnose` beside a random forest on every symptom, and beside the paper's method alone."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import millsight
from benchmarks.harness import DATA, duration, markdown, run_command
from millsight.simulation.drives import LABEL, drives

SEEDS = range(3)


def tables():
    # A seed that no split uses, or the split would follow the simulator's draw of the faults.
    yield "simulated drives", drives(seed=100).drop("work order")
    yield "soybean", pl.read_csv(DATA / "soybean" / "soybean.csv").rename({"class": LABEL})
    yield "steel-plates", pl.read_csv(DATA / "steel-plates" / "faults.csv", infer_schema_length=None)


def forest_accuracy(frame, folds, seed):
    """On the folds that `diagnose` used."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    X, y = frame.drop(LABEL).to_dummies(pl.selectors.string()).to_numpy(), frame[LABEL].to_numpy()
    return np.mean(cross_val_predict(RandomForestClassifier(random_state=seed), X, y, cv=PredefinedSplit(folds)) == y)


def figures(frame, seed):
    ours, paper = (millsight.diagnose(frame, label=LABEL, seed=seed, method=method) for method in ("auto", "paper"))
    validation = ours.summary["validation"]
    checks = {entry["classifier"]: entry["accuracy"] for entry in paper.summary["comparison"]}
    return [
        len(ours.summary["kept"]),
        len(paper.summary["kept"]),
        forest_accuracy(frame, ours.tables["validation"]["fold"].to_numpy(), seed),
        validation["accuracy"],
        validation["calibration_error"],
        checks["SOM"],
        checks["BP network"],
    ]


def bench_accuracy():
    rows = []
    for name, frame in tables():
        kept, by_paper, *shares = np.mean([figures(frame, seed) for seed in SEEDS], axis=0)
        forest, ours, calibration, som, network = (f"{share:.1%}" for share in shares)
        rows.append([name, frame.width - 1, forest, f"{kept:.0f}", ours, calibration, f"{by_paper:.0f}", som, network])
    header = ["Table", "Symptoms", "Random forest on all", "Default: kept", "accuracy", "calibration error"]
    yield markdown([*header, "Paper: kept", "SOM", "BP network"], rows)


def bench_unknown():
    """Each fault in turn is left out of everything, and so is a quarter of the other cases."""
    warnings.filterwarnings("ignore", ".*unseen in training")
    rows = []
    for name, frame in tables():
        frame = frame.unique(maintain_order=True)
        new, known = [], []
        for seed, fault in enumerate(frame[LABEL].unique().sort()):
            left_out = (frame[LABEL] == fault).to_numpy()
            held = ~left_out & (np.random.default_rng(seed).random(len(frame)) < 0.25)
            model = millsight.diagnose(frame.filter(~left_out & ~held), label=LABEL, seed=seed).model
            new.append(model.score(frame.filter(left_out))["unknown"].mean())
            known.append(model.score(frame.filter(held))["unknown"].mean())
        rows.append([name, f"{np.mean(new):.0%}", f"{min(new):.0%} to {max(new):.0%}", f"{np.mean(known):.1%}"])
    yield markdown(["Table", "New fault marked unknown", "Range over the faults", "Known faults marked unknown"], rows)


def bench_command():
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for cases in 600, 3000, 300_000:
            drives(cases).write_csv(folder / "cases.csv")
            seconds, memory = run_command("diagnose", folder / "cases.csv", "--label", LABEL, "-o", folder)
            scoring, _ = run_command(
                "score", folder / "model.millsight", folder / "cases.csv", "-o", folder / "out.csv"
            )
            rows.append([f"{cases:,} x 25", duration(seconds), f"{memory:.2f} GB", duration(scoring)])
    yield markdown(["Simulated cases", "`diagnose`", "Peak memory", "`score` on them"], rows)
