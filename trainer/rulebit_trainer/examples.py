"""Training rows as codes: what every learner reads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .model import Input, Label, Model, Rule, Window


@dataclass(frozen=True)
class Examples:
    inputs: tuple[Input, ...]
    classes: tuple[Label, ...]
    codes: NDArray[np.int16]  # rows x inputs
    labels: NDArray[np.int32]  # indices into `classes`; a subset of rows may lack some classes
    weights: NDArray[np.float64] | None = None  # each row's, with a mean of 1; they never change p
    groups: NDArray[np.intp] | None = None  # each row's recording, which validation keeps whole
    window: Window | None = None  # if the rows are windows, in time order

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def class_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def row_weights(self) -> NDArray[np.float64]:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def groups_per_class(self) -> NDArray[np.intp]:
        assert self.groups is not None
        pairs = np.unique(self.groups * len(self.classes) + self.labels)
        return np.bincount(pairs % len(self.classes), minlength=len(self.classes))

    def take(self, rows: NDArray[Any]) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, codes=self.codes[rows], labels=self.labels[rows], weights=weights, groups=groups)

    def model(self, rules: tuple[Rule, ...], **details: Any) -> Model:
        """The model that holds `rules` learned from these rows."""
        if self.weights is not None:  # rounded, so that balanced classes tie
            totals = np.bincount(self.labels, self.weights, len(self.classes))
            details["class_weights"] = tuple(float(f"{total:.6g}") for total in totals)
        counts = tuple(self.class_counts.tolist())
        return Model(self.inputs, self.classes, counts, rules, window=self.window, **details)
