"""Training rows as codes: what every learner reads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .model import Input, Label, Model, Rule


@dataclass(frozen=True)
class Examples:
    inputs: tuple[Input, ...]
    classes: tuple[Label, ...]
    codes: NDArray[np.int16]  # rows x inputs
    labels: NDArray[np.int32]  # indices into `classes`; a subset of rows may lack some classes

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def class_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.labels, minlength=len(self.classes))

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, codes=self.codes[rows], labels=self.labels[rows])

    def model(self, rules: tuple[Rule, ...], **details: Any) -> Model:
        """The model that holds `rules` learned from these rows."""
        return Model(self.inputs, self.classes, tuple(self.class_counts.tolist()), rules, **details)
