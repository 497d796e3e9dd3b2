"""How much of a large job to emulate. It is counted in steps, not in time, so that results repeat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulebit_trainer.model import Model

_STEPS_A_READING = 8  # of encode; a step is one test or vote
_PASSES = 3  # over a window's samples, roughly
_FEWEST = 200
_MOST_IN_A_BATCH, _STEPS_A_BATCH = 4096, 20_000_000


@dataclass(frozen=True)
class Effort:
    """The most of each thing that `steps` pay for. Without `steps`, there is no limit."""

    model: Model
    steps: int | None

    @property
    def rows(self) -> int | None:
        """Or windows."""
        steps, window = self._scoring, self.model.window
        if not window:
            return self._within(steps + self._encoding)
        features = _PASSES * window.size * len(window.channels)
        return self._within(2 * steps + features + window.step * self._encoding)

    @property
    def code_probes(self) -> int | None:
        return self._within(2 * self._scoring)

    @property
    def reading_probes(self) -> int | None:
        return self._within(2 * self._encoding)

    @property
    def batch(self) -> int:
        """Rows for one run of a chip, which must end well within its time limit."""
        return min(max(_STEPS_A_BATCH // self._scoring, 1), _MOST_IN_A_BATCH)

    @property
    def _scoring(self) -> int:
        return len(self.model.classes) + sum(1 + len(rule.conditions) for rule in self.model.rules)

    @property
    def _encoding(self) -> int:
        return _STEPS_A_READING * len(self.model.columns)

    def _within(self, steps_each: int) -> int | None:
        return self.steps and max(self.steps // steps_each, _FEWEST)


def draw(count: int, most: int | None) -> NDArray[np.intp]:
    """Up to `most` indices below `count`, in order. At random, since a stride could miss a whole class."""
    if most is None or count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
