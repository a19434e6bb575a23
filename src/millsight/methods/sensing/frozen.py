"""What a sensor would answer if it had stopped learning: the yardstick for the one that goes on."""

import numpy as np

from millsight.methods.arrays import Floats
from millsight.methods.sensing.sensor import Sensor


def frozen_answers(sensor: Sensor, scaled: Floats, features: Floats) -> tuple[Floats, Floats]:
    """The sensor's own blend, and the traditional multi-model: every cluster's answer, weighted by its nearness.

    The features are those of a sensor that went on, so both still know the latest measurement.
    """
    slots, clusters = sensor.kernels.windows.taught_slots(), sensor.clusters
    answers = np.array([sensor.kernels.answer(features, slot) for slot in slots])
    distances = np.array([((scaled - clusters.points[slot]) ** 2).sum(axis=1) for slot in slots])
    nearness = np.exp(-4 * (distances - distances.min(axis=0)) / clusters.radius**2)
    local, overall = answers[distances.argmin(axis=0), np.arange(len(scaled))], sensor.kernels.answer(features, -1)
    other = sensor.steady.answer(features, -1) if sensor.steady else (local + overall) / 2
    parts = np.array([local, overall, sensor.anchored.answer(features), other])
    return (sensor.blend.shares()[:, None] * parts).sum(axis=0), (nearness * answers).sum(axis=0) / nearness.sum(axis=0)
