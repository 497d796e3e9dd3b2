"""The scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from rulebit_codegen import Format, write
from rulebit_trainer import sigdirect
from rulebit_trainer.calibration import probabilities
from rulebit_trainer.errors import InputError
from rulebit_trainer.examples import Examples
from rulebit_trainer.labels import index_among
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Decision, Layout, Learner, Model, Target
from rulebit_trainer.model_file import load_model, save_model
from rulebit_trainer.options import Options, Pruning, parse_flash
from rulebit_trainer.preparing import examples_like, prepare
from rulebit_trainer.rows import Rows, code_rows
from rulebit_trainer.scoring import Scorer, margins
from rulebit_trainer.training import train

from .costs import COSTS
from .frames import as_data, name_of, placeholder_names
from .readable import ReadableRule, rules_text, with_rules


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """If-then rules that answer the same here and on a microcontroller.

    X is a DataFrame or an array. Text and `category` columns are categories, as are those that
    `categorical` lists by name or position; NaN and None are missing readings.
    docs/python.md describes each parameter.
    """

    def __init__(
        self,
        learner: Learner = "auto",
        flash: int | str | None = None,
        layout: Layout | None = None,
        target: Target = "cortex-m0plus",
        alpha: float = 0.05,
        decide: Decision = "s2",
        prune: Pruning = Options.prune,
        top: int = Options.top,
        min_support: float = Options.min_support,
        min_confidence: float = Options.min_confidence,
        categorical: Sequence[str | int] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        window: int | None = None,
        step: int | None = None,
        like: str | PathLike[str] | None = None,
        n_jobs: int | None = -1,
        scheduler: str | None = None,
    ) -> None:
        self.learner = learner
        self.flash = flash
        self.layout = layout
        self.target = target
        self.alpha = alpha
        self.decide = decide
        self.prune = prune
        self.top = top
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.categorical = categorical
        self.class_weight = class_weight
        self.window = window
        self.step = step
        self.like = like
        self.n_jobs = n_jobs
        self.scheduler = scheduler

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """`groups` names each row's recording. `validation`, an (X, y) or (X, y, groups), judges models."""
        options, examples, held = self._options(), self._examples(X, y, groups, sample_weight), None
        if validation is not None:
            known = examples.model(())
            held = examples_like(known, as_data(known.columns, *validation))
        names = {"label_name": name_of(y) or "label", "group_name": name_of(groups)}
        return self._adopt(train(examples, options, COSTS, held, **names))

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

    def encode(self, X: Any, groups: Any = None) -> NDArray[np.int16]:
        """Exactly what the generated `predict` takes: one row for each row of X, or for each window."""
        return self._rows(X, None, groups).codes

    def scores(self, X: Any, groups: Any = None) -> NDArray[np.int32]:
        """Rows x classes: the integer sums, as the generated `scores` gives them."""
        codes = self.encode(X, groups)
        return self._scorer.scores(codes)

    def predict(self, X: Any, groups: Any = None) -> NDArray[Any]:
        codes = self.encode(X, groups)
        return self.classes_[self._scorer.predict(codes)]

    def predict_proba(self, X: Any, groups: Any = None) -> NDArray[np.float64]:
        """Probabilities calibrated on held-out rows. The largest is always `predict`'s answer."""
        codes = self.encode(X, groups)
        batches = self._scorer.batches(codes)
        return np.concatenate([probabilities(self.model_, each, self._scorer.best(each)) for each in batches])

    def margin(self, X: Any, groups: Any = None) -> NDArray[np.int32]:
        """The highest score less the second highest, as the device gives it."""
        return margins(self.scores(X, groups))

    def score(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> float:
        """The accuracy, over rows or over windows."""
        rows = self._rows(X, y, groups)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows.numbers - 1]
        right = index_among(self.model_.classes, rows.labels) == self._scorer.predict(rows.codes)
        return float(np.average(right, weights=weights))

    def rules_text(self) -> str:
        """The rules in the form that `rulebit rules` writes and `with_rules` reads."""
        check_is_fitted(self)
        return rules_text(self.model_)

    def with_rules(self, text: str) -> Self:
        """A new classifier with these inputs and classes, and the rules in `text`."""
        check_is_fitted(self)
        return clone(self)._adopt(with_rules(self.model_, text))

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self._model_to_export(), Path(path))

    def compile(
        self,
        folder: str | PathLike[str],
        format: Format = "c",
        name: str = "model",
        layout: Layout | None = None,
    ) -> list[Path]:
        """Write the model as source code, and return the files."""
        return write(self._model_to_export(), Path(folder), format, name, layout)

    def _model_to_export(self) -> Model:
        check_is_fitted(self)
        if not hasattr(self, "feature_names_in_"):  # as after a Pipeline's scaler or encoder
            notes.warning(
                f"The chip will take the {self.n_features_in_} unnamed columns that fit got. A Pipeline's "
                "earlier steps, such as a scaler, are not compiled, and rules need no scaling or encoding."
            )
        return self.model_

    def _options(self) -> Options:
        shared = {field.name: getattr(self, field.name) for field in fields(Options) if field.name != "jobs"}
        shared["flash"] = parse_flash(self.flash)
        return Options(**shared, jobs=self.n_jobs or 1)

    def _examples(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Examples:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if not isinstance(self.like, str | PathLike | None):
            raise InputError("like must be the path of a model file.")
        old = None if self.like is None else load_model(Path(self.like))
        data = as_data(old.columns if old else None, X, y, groups, sample_weight)
        listed = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        by_position: dict[Any, str] = dict(enumerate(data.frame.columns))
        categorical = [str(by_position.get(each, each)) for each in ([] if listed is None else listed)]
        return prepare(data, categorical, self.window, self.step, old)

    def _rows(self, X: Any, y: Any, groups: Any) -> Rows:
        check_is_fitted(self)
        return code_rows(self.model_, as_data(self.model_.columns, X, y, groups))

    def _adopt(self, model: Model) -> Self:
        names = [each.name for each in model.columns]
        self.model_ = model
        self.classes_ = np.array(model.classes, object if isinstance(model.classes[0], str) else None)
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if names != placeholder_names(len(names)):
            self.feature_names_in_ = np.array(names, object)
        self._scorer = Scorer(model)
        return self


def load(path: str | PathLike[str]) -> RuleClassifier:
    """A fitted classifier from a file written by `save` or `rulebit train`."""
    model = load_model(Path(path))
    categorical = [each.name for each in model.inputs if each.kind == "category"]
    settings = {
        field.name: getattr(model, field.name)
        for field in fields(Options)
        if getattr(model, field.name, None)
    }
    if model.window:
        settings |= {"window": model.window.size, "step": model.window.step}
    return RuleClassifier(**settings, categorical=categorical or None)._adopt(model)
