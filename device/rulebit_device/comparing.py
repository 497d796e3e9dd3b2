"""Where a device's answers differ from the desktop's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.model import Model
from rulebit_trainer.scoring import Scorer

from .streams import Fed, Stream, only_used
from .trial import Answers

Places = NDArray[np.intp]
"""Where in the user's data each of the first rows or samples was. The rest are probes."""


class Differences(NamedTuple):
    wrong: int = 0
    first: str | None = None  # in words


def desktop_answers(model: Model, codes: NDArray[np.int16], readings: NDArray[np.float32]) -> Answers:
    scorer = Scorer(model)
    scores = scorer.scores(codes)
    return Answers(scorer.best(scores).astype(np.int32), scores, *encode_readings(model.columns, readings))


def compare_answers(
    device: Answers,
    desktop: Answers,
    target: str,
    codes: tuple[NDArray[Any], Places],
    readings: tuple[NDArray[Any], Places],
) -> Differences:
    """`codes` and `readings` are what both were asked."""
    calls = (
        ("predict", codes, device.predicted, desktop.predicted),
        ("scores", codes, device.scores, desktop.scores),
        ("encode", readings, device.encoded, desktop.encoded),
        ("encode's count of missing readings", readings, device.missing, desktop.missing),
    )
    wrong: set[tuple[str, int]] = set()
    first = None
    for call, asked, got, right in calls:
        given, places = asked
        differing = np.flatnonzero((got != right).reshape(len(given), -1).any(axis=1)).tolist()
        # A row of data counts once. The probes of codes and those of readings are different probes.
        probe = "codes" if asked is codes else "readings"
        wrong.update(("data" if at < len(places) else probe, at) for at in differing)
        if differing and first is None:
            at = differing[0]
            first = (
                f"{call} gives {got[at].tolist()} on {target} and {right[at].tolist()} "
                f"on the desktop for {_where('row', at, places)}, {given[at].tolist()}"
            )
    return Differences(len(wrong), first)


def compare_stream(model: Model, stream: Stream, fed: Fed, places: Places, target: str) -> Differences:
    expected, features = stream.expected(model), only_used(model, fed.features)
    wrong_features = stream.ends[(features != expected.features).any(axis=1)]
    wrong = np.union1d(np.flatnonzero(fed.labels != expected.labels), wrong_features)
    if not len(wrong):
        return Differences()
    at = wrong[0]
    call, got, right = "push", fed.labels[at], expected.labels[at]
    if got >= 0 and at in wrong_features:
        window = np.searchsorted(stream.ends, at)
        call, got, right = "features", features[window], expected.features[window]
    where = _where("sample", at, places)
    return Differences(
        len(wrong),
        f"{call} gives {got.tolist()} on {target} and {right.tolist()} on the desktop after {where}",
    )


def _where(noun: str, at: int, places: Places) -> str:
    return f"{noun} {places[at] + 1}" if at < len(places) else "a probe"
