"""`predict`: the whole command beside the peer's MIC table alone, and its error beside general learners."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import millsight
from benchmarks.harness import DATA, Speed, best_time, markdown, run_command
from millsight.simulation.coils import TARGETS, simulate_coils

PLATE = ["实验屈服值", "实验抗拉值", "实验伸长率"]
ALLOYS = ["yield strength", "tensile strength", "elongation"]
OPTIONS = [word for target in TARGETS for word in ("--target", target)]


def bench_speed():
    from benchmarks.mic import peer_on_coils

    with tempfile.TemporaryDirectory() as folder:
        simulate_coils().frame.write_csv(path := Path(folder, "coils.csv"))
        seconds = best_time(lambda: run_command("predict", path, *OPTIONS, "--group", "heat", "-o", folder))
    peer = "fast-mine's MIC table alone, two processes"
    yield Speed("whole `predict` command, 1,607 x 210 x 3", seconds, peer, peer_on_coils()[1], 2)


def bench_large():
    with tempfile.TemporaryDirectory() as folder:
        simulate_coils(100_000).frame.write_csv(path := Path(folder, "coils.csv"))
        seconds, peak = run_command("predict", path, *OPTIONS, "-o", folder)
        yield f"`predict` on 100,000 x 210 x 3: {seconds:.0f} s, {peak:.2f} GB at its peak."
        seconds, peak = run_command("score", Path(folder, "model.millsight"), path, "-o", Path(folder, "scores.csv"))
        yield f"`score` on the same rows: {seconds:.1f} s, {peak:.2f} GB at its peak."


def peers_error(frame, targets, result):
    """Mean relative error of default learners on the job's own inputs and folds."""
    from lightgbm import LGBMRegressor
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    inputs = frame[[feature["name"] for feature in result.summary["features"]]]
    x = inputs.to_dummies(pl.selectors.string()).cast(pl.Float64).fill_null(strategy="mean").to_numpy()
    y, fold = result.tables["validation"][targets].to_numpy(), result.tables["validation"]["fold"].to_numpy()
    learners = [
        LGBMRegressor(verbose=-1),
        ExtraTreesRegressor(n_jobs=-1, random_state=0),
        TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler()),
    ]
    for learner in learners:
        predicted = np.empty_like(y)
        for number in np.unique(fold):
            for k, target in enumerate(y.T):
                train = (fold != number) & ~np.isnan(target)
                predicted[fold == number, k] = learner.fit(x[train], target[train]).predict(x[fold == number])
        yield np.nanmean(np.abs(predicted - y) / y)


def bench_accuracy():
    tables = {f"plate-mill/{name}.csv": PLATE for name in "abc"} | {"steel-strength/steel_strength.csv": ALLOYS}
    rows = []
    for name, targets in tables.items():
        frame = millsight.read((DATA / name).resolve(strict=True))
        result, paper = (millsight.predict(frame, target=targets, method=method) for method in ("auto", "paper"))
        errors = [r.summary["validation"]["mre"] for r in (result, paper)] + list(peers_error(frame, targets, result))
        rows.append([name, *(f"{error:.2%}" for error in errors), f"{outside_coverage(frame, targets, result):.1%}"])
    yield markdown(
        ["Data", "Default", "`--method paper`", "LightGBM", "Extra trees", "SVR", "90% intervals held"], rows
    )


def outside_coverage(frame, targets, result):
    """Run the whole job without each fold in turn, and score that fold with the saved model."""
    held = []
    for number in range(1, 6):
        tested = result.tables["validation"]["fold"] == number
        scores = millsight.predict(frame.filter(~tested), target=targets).model.score(frame.filter(tested))
        held += [frame.filter(tested)[t].is_between(scores[f"{t}_low"], scores[f"{t}_high"]) for t in targets]
    return pl.concat([series.alias("held") for series in held]).mean()


def bench_simulated():
    rows = []
    for seed in (1, 2, 3):
        coils = simulate_coils(1607 + 2000, seed)
        history, later = coils.frame.head(1607), coils.frame.tail(1990)
        result, paper = (millsight.predict(history, target=TARGETS, group="heat", method=m) for m in ("auto", "paper"))
        plain = {entry["name"]: entry["mre"] for entry in paper.summary["comparison"]}
        ours, scores = result.summary["validation"]["mre"], result.model.score(later)
        new = np.mean([(scores[f"{t}_pred"] / later[t] - 1).abs().mean() for t in TARGETS])
        held = np.mean([later[t].is_between(scores[f"{t}_low"], scores[f"{t}_high"]).mean() for t in TARGETS])
        cuts = [f"{error:.2%} ({1 - error / plain['all']:.1%} less)" for error in (plain["model"], ours)]
        rows.append([seed, f"{plain['all']:.2%}", *cuts, f"{new:.2%}", f"{held:.1%}"])
    header = [
        "Seed",
        "RBF MSVR, all parameters",
        "`--method paper`",
        "Default",
        "Default, later coils",
        "Intervals held",
    ]
    yield markdown(header, rows)
