"""scikit-learn's decision tree as a yardstick, sized as if its leaves were rules."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from .errors import InputError
from .examples import Examples
from .model import MIN_CODE, Condition, Rule
from .options import Options
from .prices import Costs

_MOST_CATEGORIES = 250  # of one input get a column each

Column = tuple[int, int | None]
"""An input, and the category that the column marks, if any."""


@dataclass(frozen=True)
class Tree:
    fitted: Any
    columns: list[Column]
    flash: int | None  # None if it is too deep for the layout

    @classmethod
    def fit(cls, examples: Examples, options: Options, costs: Costs) -> Self:
        """Fully grown, or with fewer and fewer leaves until it fits the budget."""
        columns = _columns(examples)
        table, most_leaves = _table(examples, columns), None
        while True:
            fitted = DecisionTreeClassifier(max_leaf_nodes=most_leaves, random_state=0)
            rules = _rules(fitted.fit(table, examples.labels), columns)
            try:
                flash = costs.flash_bytes(
                    examples.model(rules, layout=options.chosen_layout, target=options.target)
                )
            except InputError:
                flash = None
            if options.flash is None or (flash or np.inf) <= options.flash or len(rules) <= 2:
                return cls(fitted, columns, flash)
            most_leaves = max(
                2, int(len(rules) * min(0.9, 1.2 * options.flash / (flash or 4 * options.flash)))
            )

    @property
    def leaves(self) -> int:
        return int(self.fitted.get_n_leaves())

    def predict(self, examples: Examples) -> NDArray[np.int32]:
        return self.fitted.predict(_table(examples, self.columns))


def _columns(examples: Examples) -> list[Column]:
    columns: list[Column] = []
    for index, each in enumerate(examples.inputs):
        if each.kind == "category":
            codes = examples.codes[:, index]
            counts = np.bincount(codes[codes >= 0], minlength=len(each.categories))
            columns += [
                (index, code) for code in np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES].tolist()
            ]
        else:
            columns.append((index, None))
    return columns


def _table(examples: Examples, columns: list[Column]) -> NDArray[np.float32]:
    codes = examples.codes
    parts = [
        codes[:, index] if category is None else codes[:, index] == category for index, category in columns
    ]
    return np.array(parts, np.float32).T


def _rules(fitted: Any, columns: list[Column]) -> tuple[Rule, ...]:
    tree, rules = fitted.tree_, []
    pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    for node, path in pending:
        if tree.children_left[node] >= 0:
            index, category = columns[tree.feature[node]]
            cut = max(int(np.floor(tree.threshold[node])) + 1, MIN_CODE + 1)
            left, right = Condition(index, "<", cut), Condition(index, ">=", cut)
            if category is not None:
                left, right = Condition(index, "!=", category), Condition(index, "==", category)
            pending += [
                (tree.children_left[node], (*path, left)),
                (tree.children_right[node], (*path, right)),
            ]
        elif path:
            rules.append(Rule(path, int(fitted.classes_[tree.value[node].argmax()]), 1))
    return tuple(rules)
