"""Logistic regression, small enough that it needs no library."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]


def sigmoid(logits: ArrayLike) -> Doubles:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(logits, np.float64) / 2))


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-6), 1 - 1e-6)
    return float(np.log(chance / (1 - chance)))


def fit(
    features: ArrayLike, targets: ArrayLike, penalty: ArrayLike, weights: ArrayLike = 1.0, offsets: ArrayLike = 0.0
) -> Doubles:
    """The coefficients c for which sigmoid(offsets + features @ c) best fits the targets, by Newton's method.

    The penalty pulls them towards zero: one number for all, or one for each.
    """
    x, y = np.asarray(features, np.float64), np.asarray(targets, np.float64)
    weight, offset = np.asarray(weights, np.float64), np.asarray(offsets, np.float64)
    ridge = np.broadcast_to(np.asarray(penalty, np.float64), x.shape[1])

    def cost(coefficients: Doubles) -> float:
        logits = offset + x @ coefficients
        return float(np.sum(weight * (np.logaddexp(0, logits) - y * logits)) + ridge @ coefficients**2 / 2)

    best = np.zeros(x.shape[1])
    for _ in range(50):
        chances = sigmoid(offset + x @ best)
        slope = x.T @ (weight * (chances - y)) + ridge * best
        step = np.linalg.solve((x.T * (weight * chances * (1 - chances))) @ x + np.diag(ridge), slope)
        if slope @ step < 1e-4:
            break
        # Where the start is confidently wrong, a full step overshoots.
        while cost(best - step) > cost(best):
            step /= 2
        best = best - step
    return best
