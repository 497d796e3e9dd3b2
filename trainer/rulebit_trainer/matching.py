"""Which rows one rule matches. Slow beside the scorer, which never needs to know."""

import numpy as np
from numpy.typing import NDArray

from .model import Model, Rule


def matches(model: Model, rule: Rule, codes: NDArray[np.int16]) -> NDArray[np.bool_]:
    passing = np.ones(len(codes), np.bool_)
    for condition in rule.conditions:
        span, column = condition.span(model.inputs[condition.input]), codes[:, condition.input]
        passing &= (column >= span.low) & (column <= span.high)
        if span.has_hole:
            passing &= column != span.hole
    return passing
