"""From scores to probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .examples import Examples
from .model import Calibration, Model
from .scoring import Scorer

Floats = NDArray[np.float64]

_POWERS = (1.0, 0.6, 0.3, 0.1)
_PRIOR_POWERS = (0.1, 0.4, 0.7, 1.0)
_MOST_SCORES = 10_000
_SCALE_RANGE = 1e-3, 1e3  # for a typical winning score of 1


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def probabilities(model: Model, scores: NDArray[np.int32], predicted: NDArray[np.intp]) -> Floats:
    """Rows x classes. The predicted class is strictly the likeliest, also where scores tie."""
    calibration = model.calibration
    logits = calibration.scale * scores.astype(np.float64) ** calibration.power
    logits[~scores.any(axis=1)] = calibration.prior_power * _log_prior(model)
    logits -= logits.max(axis=1, keepdims=True)
    logits[np.arange(len(logits)), predicted] += 1e-6
    return softmax(logits)


def calibrated(model: Model, examples: Examples, tried: Sequence[tuple[Model, Examples]]) -> Model:
    """Fit `model`'s calibration to models that were trained as it was, each on rows that it never saw."""
    if not model.rules:
        return replace(model, calibration=Calibration())
    most_rows = max(_MOST_SCORES // len(model.classes), 500)
    typical = _spread(examples, most_rows // 4).codes
    scores, labels = [], []
    for its_model, held in tried:
        scorer, sample = Scorer(its_model), _spread(held, most_rows // len(tried))
        scores.append(scorer.scores(sample.codes) / _typical_score(scorer, typical))
        labels.append(sample.labels)
    relative, targets = np.concatenate(scores), _targets(np.concatenate(labels), len(model.classes))
    fired = relative.any(axis=1)
    _, scale, power = min((*_fit_scale(relative[fired] ** p, targets[fired]), p) for p in _POWERS)
    prior_power = min(_PRIOR_POWERS, key=lambda p: _cross_entropy(p * _log_prior(model), targets[~fired]))
    scale /= _typical_score(Scorer(model), typical) ** power
    return replace(model, calibration=Calibration(float(f"{scale:.4g}"), power, prior_power))


def _spread(examples: Examples, most: int) -> Examples:
    return examples.take(np.random.default_rng(0).permutation(len(examples))[:most])


def _log_prior(model: Model) -> Floats:
    return np.log(np.array(model.class_weights or model.class_counts) + 0.5)


def _typical_score(scorer: Scorer, codes: NDArray[np.int16]) -> float:
    return max(float(scorer.scores(codes).max(axis=1).mean()), 1e-3)


def _targets(labels: NDArray[np.int32], n_classes: int) -> Floats:
    """As if one more row had been wrong, so that a faultless run does not claim certainty."""
    doubt = 1 / (len(labels) + 2)
    return (labels[:, None] == np.arange(n_classes)) * (1 - doubt) + doubt / n_classes


def _cross_entropy(logits: Floats, targets: Floats) -> float:
    return float(-(targets * np.log(softmax(logits) + 1e-300)).sum())


def _fit_scale(features: Floats, targets: Floats) -> tuple[float, float]:
    """The least loss, and its scale. The loss is convex, and Newton's method works on its logarithm."""
    scale, wanted = 3.0, (targets * features).sum()
    for _ in range(12):
        weighted = softmax(scale * features) * features
        means = weighted.sum(axis=1)
        step = (wanted - means.sum()) / (scale * ((weighted * features).sum() - (means**2).sum()) + 1e-12)
        scale = float(np.clip(scale * np.exp(np.clip(step, -0.7, 0.7)), *_SCALE_RANGE))
        if abs(step) < 0.02:
            break
    return _cross_entropy(scale * features, targets), scale
