"""The array-level methods, each usable alone. Names load on first use, because scikit-learn is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from millsight.methods.clustering.estimator import SubtractiveClustering as SubtractiveClustering
    from millsight.methods.information.measures import entropy as entropy
    from millsight.methods.information.measures import mutual_information as mutual_information
    from millsight.methods.information.selector import MRMRSelector as MRMRSelector
    from millsight.methods.lssvm.local import LocalLSSVM as LocalLSSVM
    from millsight.methods.lssvm.recursive import RecursiveLSSVM as RecursiveLSSVM
    from millsight.methods.maximal_information.coefficient import mic as mic
    from millsight.methods.maximal_information.coefficient import mic_matrix as mic_matrix
    from millsight.methods.maximal_information.selector import MICSelector as MICSelector
    from millsight.methods.monitoring.monitors import PCAMonitor as PCAMonitor
    from millsight.methods.monitoring.monitors import ReliefFSFAMonitor as ReliefFSFAMonitor
    from millsight.methods.monitoring.monitors import SFAMonitor as SFAMonitor
    from millsight.methods.reduction.reducer import EntropyReducer as EntropyReducer
    from millsight.methods.relief.selector import ReliefFSelector as ReliefFSelector
    from millsight.methods.sfa.estimator import SFA as SFA
    from millsight.methods.som.classifier import SOMClassifier as SOMClassifier
    from millsight.methods.svr.estimator import MSVR as MSVR
    from millsight.methods.warping.aligner import DTWAligner as DTWAligner
    from millsight.methods.warping.distance import dtw as dtw
    from millsight.methods.warping.distance import dtw_distance as dtw_distance

_HOMES = {
    "DTWAligner": "warping.aligner",
    "EntropyReducer": "reduction.reducer",
    "LocalLSSVM": "lssvm.local",
    "MICSelector": "maximal_information.selector",
    "MRMRSelector": "information.selector",
    "MSVR": "svr.estimator",
    "PCAMonitor": "monitoring.monitors",
    "RecursiveLSSVM": "lssvm.recursive",
    "ReliefFSFAMonitor": "monitoring.monitors",
    "ReliefFSelector": "relief.selector",
    "SFA": "sfa.estimator",
    "SFAMonitor": "monitoring.monitors",
    "SOMClassifier": "som.classifier",
    "SubtractiveClustering": "clustering.estimator",
    "dtw": "warping.distance",
    "dtw_distance": "warping.distance",
    "entropy": "information.measures",
    "mic": "maximal_information.coefficient",
    "mic_matrix": "maximal_information.coefficient",
    "mutual_information": "information.measures",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
