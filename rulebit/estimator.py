"""The scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from rulebit_codegen import Format, write
from rulebit_trainer import sigdirect
from rulebit_trainer.columns import readings_of
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError, listing
from rulebit_trainer.examples import Examples
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Decision, Layout, Learner, Model, Target
from rulebit_trainer.model_file import load_model, save_model
from rulebit_trainer.options import Options
from rulebit_trainer.scoring import Scorer
from rulebit_trainer.training import make_examples, train

from .readable import ReadableRule


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """If-then rules that answer the same here and on a microcontroller.

    X is a DataFrame or an array. Text and `category` columns are categories, as are those that
    `categorical` lists by name or position; NaN and None are missing readings.
    docs/python.md describes each parameter.
    """

    def __init__(
        self,
        learner: Learner = "auto",
        layout: Layout | None = None,
        target: Target = "cortex-m0plus",
        alpha: float = 0.05,
        decide: Decision = "s2",
        categorical: Sequence[str | int] | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.learner = learner
        self.layout = layout
        self.target = target
        self.alpha = alpha
        self.decide = decide
        self.categorical = categorical
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        options = self._options()
        label_name = getattr(y, "name", None)
        model = train(self._examples(X, y), options, label_name if isinstance(label_name, str) else "label")
        return self._adopt(model)

    def significant_rules(self, X: Any, y: Any) -> list[ReadableRule]:
        """Every significant, non-redundant rule that SigDirect finds, before pruning. Needs no `fit`."""
        examples = self._examples(X, y)
        rules, complete = sigdirect.significant_rules(examples, self._options())
        if not complete:
            notes.warning("The search was cut at its work limit, so longer rules may be missing.")
        names = examples.model(())
        return [ReadableRule.of(names, rule) for rule in rules]

    @property
    def rules_(self) -> list[ReadableRule]:
        check_is_fitted(self)
        return [ReadableRule.of(self.model_, rule) for rule in self.model_.rules]

    def encode(self, X: Any) -> NDArray[np.int16]:
        """Exactly what the generated `predict` takes, row by row."""
        check_is_fitted(self)
        inputs = self.model_.inputs
        return encode_readings(inputs, readings_of(inputs, self._input_columns(X)))[0]

    def scores(self, X: Any) -> NDArray[np.int32]:
        """Rows x classes: the integer sums, as the generated `scores` gives them."""
        codes = self.encode(X)
        return self._scorer.scores(codes)

    def predict(self, X: Any) -> NDArray[Any]:
        codes = self.encode(X)
        return self.classes_[self._scorer.predict(codes)]

    def save(self, path: str | PathLike[str]) -> None:
        check_is_fitted(self)
        save_model(self.model_, Path(path))

    def compile(
        self,
        folder: str | PathLike[str],
        format: Format = "c",
        name: str = "model",
        layout: Layout | None = None,
    ) -> list[Path]:
        """Write the model as source code, and return the files."""
        check_is_fitted(self)
        return write(self.model_, Path(folder), format, name, layout)

    def _options(self) -> Options:
        shared = {field.name: getattr(self, field.name) for field in fields(Options) if field.name != "jobs"}
        return Options(**shared, jobs=self.n_jobs or 1)

    def _examples(self, X: Any, y: Any) -> Examples:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame, labels = _as_frame(X), _as_labels(y)
        check_consistent_length(frame, labels)
        listed = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        by_position = dict(enumerate(frame.columns))
        categorical = [str(by_position.get(each, each)) for each in ([] if listed is None else listed)]
        return make_examples(frame, labels, categorical)

    def _adopt(self, model: Model) -> Self:
        names = [each.name for each in model.inputs]
        self.model_ = model
        self.classes_ = np.array(model.classes, object if isinstance(model.classes[0], str) else None)
        self.n_features_in_ = len(names)
        vars(self).pop("feature_names_in_", None)
        if names != _placeholder_names(len(names)):
            self.feature_names_in_ = np.array(names, object)
        self._scorer = Scorer(model)
        return self

    def _input_columns(self, X: Any) -> pd.DataFrame:
        """The model's inputs in order: by name where both sides have names, else by position."""
        frame = _as_frame(X)
        given, wanted = frame.columns.tolist(), [each.name for each in self.model_.inputs]
        if given == wanted:
            return frame
        named = hasattr(self, "feature_names_in_") or set(wanted) <= set(given)
        if named and (given != _placeholder_names(len(given)) or _has_names(X)):
            if absent := [name for name in wanted if name not in given]:
                raise InputError(f"X has no column {listing(absent)}. Its columns are {listing(given)}.")
            frame = frame[wanted]
        if frame.shape[1] != len(wanted):
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {len(wanted)} "
                "features as input."
            )
        return frame


def load(path: str | PathLike[str]) -> RuleClassifier:
    """A fitted classifier from a file written by `save` or `rulebit train`."""
    model = load_model(Path(path))
    categorical = [each.name for each in model.inputs if each.kind == "category"]
    settings = {
        field.name: getattr(model, field.name) for field in fields(Options) if hasattr(model, field.name)
    }
    return RuleClassifier(**settings, categorical=categorical or None)._adopt(model)


def _placeholder_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def _has_names(X: Any) -> bool:
    return any(isinstance(name, str) for name in getattr(X, "columns", ()))


def _as_frame(X: Any) -> pd.DataFrame:
    """X with text column names; a table that has none gets x0, x1 and so on."""
    if not isinstance(X, pd.DataFrame):
        names = getattr(X, "columns", None)
        rows = np.array(X, object) if isinstance(X, list | tuple) else X  # numbers beside text stay numbers
        X = pd.DataFrame(check_array(rows, dtype=None, ensure_all_finite=False), columns=names, copy=False)
    if X.empty:
        raise InputError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns.")
    names = X.columns.tolist()
    if all(isinstance(name, str) for name in names):
        return X
    unnamed = names == list(range(len(names)))
    return X.set_axis(_placeholder_names(len(names)) if unnamed else list(map(str, names)), axis=1)


def _as_labels(y: Any) -> NDArray[Any]:
    labels = y.to_numpy() if isinstance(y, pd.Series) else np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind in "fc":
        check_classification_targets(labels)
    return labels
