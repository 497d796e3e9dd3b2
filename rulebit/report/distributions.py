"""How each used input is spread in each class, and where the rules cut it. Places are in per cent."""

from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_trainer.labels import UNKNOWN
from rulebit_trainer.model import MISSING, Input, Model
from rulebit_trainer.wording import code_text, reading_text, shown

from .trade_off import Tick

_BINS = 48
_MOST_CHARTS = 200
_MOST_CLASSES = 8
_MOST_CATEGORIES = 16
_TAIL = 0.002  # the share of rows at each end that may not stretch the axis
_LETTER_WIDTH = 1.9  # of a cut's label


class Use(NamedTuple):
    """The weight of the rules that test an input: by code, and by class."""

    codes: Counter[int]
    classes: Counter[int]


class Band(NamedTuple):
    """One class, or with no `class_index` all the classes that have no band of their own."""

    class_index: int | None
    shares: list[float]  # of its rows, in each bin or category
    missing: int

    @property
    def outline(self) -> str:
        """An SVG path, a unit wide for each bin, in which the fullest bin rises from 20 to 0."""
        fullest = max(self.shares) or 1
        tops = [20 - max(round(20 * share / fullest), share > 0) for share in self.shares]
        return "M0 20" + "".join(f"V{top}h1" for top in tops) + "V20z"


class Histogram(NamedTuple):
    input: Input
    bands: list[Band]
    cuts: list[Tick]
    labelled_cuts: list[Tick]
    ends: tuple[str, str]


class CategoryTable(NamedTuple):
    input: Input
    bands: list[Band]
    categories: list[tuple[str, bool]]  # each with whether a rule tests it


def input_uses(model: Model) -> dict[int, Use]:
    """The inputs that rules test, from the one that the most weight rests on."""
    uses = defaultdict[int, Use](lambda: Use(Counter(), Counter()))
    for rule in model.rules:
        for condition in shown(model, rule.conditions):
            use = uses[condition.input]
            use.classes[rule.label] += rule.weight
            if not condition.tests_presence(model.inputs[condition.input]):
                use.codes[condition.code] += rule.weight
    return dict(sorted(uses.items(), key=lambda pair: -pair[1].classes.total()))


def distributions(
    model: Model, uses: dict[int, Use], codes: NDArray[np.int16], truth: NDArray[np.int32]
) -> list[Histogram | CategoryTable]:
    known = truth != UNKNOWN
    return [
        (_category_table if model.inputs[index].kind == "category" else _histogram)(
            model, model.inputs[index], use, codes[:, index][known].astype(np.int64), truth[known]
        )
        for index, use in islice(uses.items(), _MOST_CHARTS)
    ]


def _histogram(
    model: Model, each: Input, use: Use, column: NDArray[np.int64], truth: NDArray[np.int32]
) -> Histogram:
    present = column >= each.lowest_code
    cuts = [code for code, _ in use.codes.most_common() if code != MISSING]
    bulk = np.quantile(column[present], [_TAIL, 1 - _TAIL], method="nearest") if present.any() else cuts
    spanned = [*map(int, bulk), *cuts, *(cut - 1 for cut in cuts)] or [0]
    low, high = max(min(spanned), each.lowest_code), max(spanned)
    width = -(-(high - low + 1) // _BINS)  # whole codes, or some bins would hold more values than others
    bins = (high - low) // width + 1
    slots = np.where(present, (column.clip(low, high) - low) // width, bins + 1)
    ticks = [Tick(round(100 * (cut - low) / (bins * width), 2), reading_text(each, cut)) for cut in cuts]
    ends = code_text(each, low), code_text(each, high)
    return Histogram(each, _bands(model, use, slots, bins, truth), sorted(ticks), _apart(ticks), ends)


def _category_table(
    model: Model, each: Input, use: Use, column: NDArray[np.int64], truth: NDArray[np.int32]
) -> CategoryTable:
    present = column != MISSING
    sizes = np.bincount(column[present], minlength=len(each.categories)).tolist()
    listed = sorted(range(len(sizes)), key=lambda code: (-use.codes[code], -sizes[code]))[:_MOST_CATEGORIES]
    slot_of = np.full(len(sizes) + 1, len(listed))
    slot_of[listed] = range(len(listed))
    slots = np.where(present, slot_of[column.clip(0)], len(listed) + 1)
    categories = [(each.categories[code], code in use.codes) for code in listed]
    return CategoryTable(each, _bands(model, use, slots, len(listed), truth), categories)


def _bands(
    model: Model, use: Use, slots: NDArray[np.int64], size: int, truth: NDArray[np.int32]
) -> list[Band]:
    """Slot `size` holds the rows that are not drawn, and the next slot those with no reading."""
    classes, stride = range(len(model.classes)), size + 2
    counts = np.bincount(truth * stride + slots, minlength=len(classes) * stride).reshape(-1, stride)
    chosen = sorted(sorted(classes, key=lambda index: -use.classes[index])[:_MOST_CLASSES])
    rows: dict[int | None, NDArray[np.intp]] = {index: counts[index] for index in chosen}
    if len(chosen) < len(classes):
        rows[None] = np.delete(counts, chosen, axis=0).sum(axis=0)
    return [
        Band(index, (row[:size] / max(row.sum(), 1)).tolist(), int(row[-1])) for index, row in rows.items()
    ]


def _apart(ticks: list[Tick]) -> list[Tick]:
    """Those whose text fits beside that of the earlier ones."""
    kept: list[Tick] = []
    for tick in ticks:
        room = (abs(tick.place - other.place) / (len(tick.text) + len(other.text) + 2) for other in kept)
        if all(2 * each >= _LETTER_WIDTH for each in room):
            kept.append(tick)
    return kept
