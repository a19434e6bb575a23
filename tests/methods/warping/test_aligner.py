import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from millsight.methods import DTWAligner, dtw


def bumps(centres, lengths):
    return [np.exp(-(((np.linspace(0, 1, n) - centre) / 0.04) ** 2)) for centre, n in zip(centres, lengths)]


@parametrize_with_checks([DTWAligner()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_peaks_meet():
    aligner = DTWAligner()
    aligned = aligner.fit_transform(bumps([0.3, 0.5, 0.7], [90, 140, 200]))
    assert aligned.shape == (3, len(aligner.reference_))
    assert np.ptp(aligned.argmax(axis=1)) <= 1


def test_values_are_means_along_the_path():
    reference, trace = np.random.default_rng(0).normal(size=(2, 30, 2))
    path = dtw(trace[:25], reference, window=4).path
    expected = [trace[path[path[:, 1] == j, 0]].mean(axis=0) for j in range(30)]
    aligner = DTWAligner(reference, window=4, scale=False)
    assert aligner.fit_transform([trace[:25]])[0] == pytest.approx(np.array(expected))
    assert np.array_equal(aligner.warp([trace[:25]])[0].path, path)


def test_an_odd_trace_is_not_the_reference():
    traces = bumps([0.5] * 40, range(80, 120))
    traces[0] = -traces[0]
    assert DTWAligner().fit(traces).reference_index_ != 0


def test_units_and_threads_do_not_change_the_result():
    traces = np.random.default_rng(1).normal(size=(6, 50, 3)).cumsum(axis=1)
    traces[..., 2] = 0.1
    units = np.array([1, 1024, 1])
    assert np.array_equal(
        DTWAligner(n_jobs=1).fit_transform(traces) * units, DTWAligner(n_jobs=3).fit_transform(traces * units)
    )


@pytest.mark.parametrize(
    ("traces", "reference", "message"),
    [
        ([], None, "no traces"),
        ([[1, 2], []], None, "trace 1"),
        ([[1, 2], [np.nan]], None, "trace 1 holds NaN"),
        ([[1, 2], [[1, 2]]], None, "trace 1 has 2 channels"),
        ([[1, 2]], 4, "there are 1 traces"),
    ],
)
def test_refusals(traces, reference, message):
    with pytest.raises(ValueError, match=message):
        DTWAligner(reference).fit(traces)


def test_real_phase_changes_land_closer_than_by_stretching(data):
    from benchmarks.warping import phase_errors

    warped, stretched = phase_errors()[0].mean(axis=0)
    assert warped < 1 < stretched
