"""From a table to a model."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from . import sigdirect
from .columns import fit_inputs
from .encoding import encode_readings
from .examples import Examples
from .labels import find_classes
from .messages import notes, progress
from .model import Model
from .options import Options


def make_examples(frame: pd.DataFrame, labels: NDArray[Any], categorical: Collection[str] = ()) -> Examples:
    progress.info("Scaling %d columns", frame.shape[1])
    classes, indices = find_classes(labels)
    inputs, readings = fit_inputs(frame, indices, len(classes), categorical)
    return Examples(inputs, classes, encode_readings(inputs, readings)[0], indices)


def train(examples: Examples, options: Options, label_name: str = "label") -> Model:
    model = sigdirect.learn(examples, options)
    if not model.search_complete:
        notes.warning("The search was cut at its work limit: the model is usable, but may lack longer rules.")
    return replace(model, label_name=label_name, target=options.target, layout=options.layout or "masks")
