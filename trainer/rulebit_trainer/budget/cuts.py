"""The cuts that rules may use, with each row's bin and the rows on either side of each cut.

A literal is one side of a cut: `2 * cut + 1` is `>=` (or `is`), and `2 * cut` is `<` (or `is not`).
Each input owns a range of cuts, and as many bins. Bin 0 holds missing readings; cut 1 parts those from the
rest; any later cut begins the bin of its rank.

Spare cuts follow those of the last input. They have no bin, and are lent to a category's rarer values.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, Words
from ..examples import Examples
from ..intervals import supervised_cuts
from ..jit import kernel
from ..model import MISSING, Condition, Input
from ..workers import stop_if_abandoned

PRESENCE = 1  # the rank of the cut between missing readings and the rest
QUANTILES = 24
MOST_SUPERVISED = 24
MOST_CUTS = 250  # for one input, so that a bin fits a byte
SPARE_CUTS = 5_000


class Cuts(NamedTuple):
    columns: NDArray[np.int16]  # inputs x rows
    order: NDArray[np.int32]  # for each input, its rows by ascending code
    is_category: NDArray[np.bool_]
    lowest: NDArray[np.int64]  # for each input, the lowest code that is a reading
    starts: NDArray[np.int64]  # each input's first cut, and then the first spare one
    input: NDArray[np.int64]  # of each cut
    code: NDArray[np.int64]
    ranked: NDArray[np.int64]  # the cuts again, each input's by ascending code: moving a cut reorders them
    bins: NDArray[np.uint8]  # rows x inputs
    bits: Words  # for each literal, its rows
    many_valued: NDArray[np.int64]  # the categories with more values than cuts


def make_cuts(examples: Examples, wanted: Iterable[Condition]) -> Cuts:
    """Cuts for every input, among them those of the `wanted` conditions."""
    extra = defaultdict(set)
    for condition in wanted:
        extra[condition.input].add(condition.code)
    columns = np.require(examples.codes.T, np.int16, ["C", "W"])
    order = np.empty(columns.shape, np.int32)
    codes = []
    for index, each in enumerate(examples.inputs):
        stop_if_abandoned()
        order[index] = rows = columns[index].argsort(kind="stable")
        own = _input_cuts(each, columns[index][rows], examples.labels[rows], len(examples.classes))
        if each.kind != "category":
            own += sorted(code for code in extra[index] if code > each.lowest_code)[: MOST_CUTS - len(own)]
        codes.append([MISSING, each.lowest_code, *sorted(set(own))])
    sizes = [len(each) for each in codes]
    many_valued = [index for index, each in enumerate(examples.inputs) if len(each.categories) > MOST_CUTS]
    spare = SPARE_CUTS if many_valued else 0
    cuts = Cuts(
        columns=columns,
        order=order,
        is_category=np.array([each.kind == "category" for each in examples.inputs]),
        lowest=np.array([each.lowest_code for each in examples.inputs], np.int64),
        starts=np.cumsum([0, *sizes], dtype=np.int64),
        input=np.repeat([*range(len(sizes)), max(many_valued, default=0)], [*sizes, spare]).astype(np.int64),
        code=np.concatenate([*codes, np.full(spare, MISSING)], dtype=np.int64),
        ranked=np.arange(sum(sizes), dtype=np.int64),
        bins=np.empty(examples.codes.shape, np.uint8),
        bits=np.zeros((2 * (sum(sizes) + spare), -(-len(examples) // WORD)), np.uint64),
        many_valued=np.array(many_valued, np.int64),
    )
    for index in range(len(sizes)):
        stop_if_abandoned()
        for cut in range(*cuts.starts[index : index + 2]):
            mark_rows(cuts, cut)
        rebin(cuts, index)
    taken = np.zeros(len(cuts.code), np.bool_)
    for index in many_valued:
        category_cuts(cuts, index, sorted(code for code in extra[index] if code >= 0), taken)
    return cuts


def category_cuts(cuts: Cuts, index: int, codes: list[int], taken: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A cut for each of these values, while spare ones that are not `taken` last. Marks them as taken."""
    own = np.flatnonzero(cuts.input == index)[PRESENCE + 1 :]
    known = dict(zip(cuts.code[own].tolist(), own.tolist(), strict=True))
    found = [known[code] for code in codes if code in known]
    taken[found] = True
    free = cuts.starts[-1] + np.flatnonzero(~taken[cuts.starts[-1] :])
    for code, cut in zip((code for code in codes if code not in known), free.tolist(), strict=False):
        cuts.input[cut], cuts.code[cut], taken[cut] = index, code, True
        mark_rows(cuts, cut)
        found.append(cut)
    return np.array(found, np.int64)


def _input_cuts(
    each: Input, codes: NDArray[np.int16], labels: NDArray[np.int32], n_classes: int
) -> list[int]:
    """The commonest categories; for numbers, quantiles and the class boundaries that those would miss."""
    first = np.searchsorted(codes, each.lowest_code)
    codes, labels = codes[first:], labels[first:]
    if each.kind == "category":
        counts = np.bincount(codes)
        return np.sort(np.argsort(-counts, kind="stable")[: min(MOST_CUTS, (counts > 0).sum())]).tolist()
    steps = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    if len(steps) > QUANTILES:
        wanted = np.linspace(0, len(codes), QUANTILES + 2)[1:-1]
        steps = steps[np.searchsorted(steps, wanted).clip(max=len(steps) - 1)]
    supervised = supervised_cuts(codes, labels, n_classes)
    quantiles = (codes[steps - 1].astype(int) + codes[steps] + 1) // 2
    return sorted({*quantiles.tolist(), *supervised[:: 1 + len(supervised) // MOST_SUPERVISED]})


def condition_of(cuts: Cuts, literal: int) -> Condition:
    cut, upper = divmod(literal, 2)
    index, code = int(cuts.input[cut]), int(cuts.code[cut])
    if cut - cuts.starts[index] == PRESENCE:
        return Condition(index, ">=", code) if upper else Condition(index, "missing")
    if cuts.is_category[index]:
        return Condition(index, "==" if upper else "!=", code)
    return Condition(index, ">=" if upper else "<", code)


def literal_of(cuts: Cuts, condition: Condition) -> int | None:
    """The literal of a condition, or of the nearest cut; None for a category too rare to have one."""
    first, stop = int(cuts.starts[condition.input]) + PRESENCE, cuts.starts[condition.input + 1]
    if condition.op == "missing" or (condition.op, condition.code) == (">=", cuts.code[first]):
        return 2 * first + (condition.op == ">=")
    if cuts.is_category[condition.input]:
        equal = np.flatnonzero((cuts.input == condition.input) & (cuts.code == condition.code))
        cut = next((cut for cut in equal.tolist() if cut > first), None)
        return None if cut is None else 2 * cut + (condition.op == "==")
    distances = np.abs(cuts.code[first + 1 : stop] - condition.code)
    return 2 * (first + 1 + int(distances.argmin())) + (condition.op == ">=") if len(distances) else None


def rebin(cuts: Cuts, index: int) -> None:
    """Bring an input's ranks and bins up to date with its cuts."""
    start, stop = cuts.starts[index : index + 2]
    cuts.ranked[start:stop] = start + cuts.code[start:stop].argsort(kind="stable")
    _fill_bins(cuts, index)


@kernel
def _fill_bins(cuts: Cuts, index: int) -> None:
    start, stop = cuts.starts[index], cuts.starts[index + 1]
    place = start
    for row in cuts.order[index]:
        code = cuts.columns[index, row]
        while place + 1 < stop and code >= cuts.code[cuts.ranked[place + 1]]:
            place += 1
        is_rare = cuts.is_category[index] and place > start and code != cuts.code[place]
        cuts.bins[row, index] = PRESENCE if is_rare else place - start


@kernel
def mark_rows(cuts: Cuts, cut: int) -> None:
    """Bring the two literals of a cut up to date with its code."""
    index, code = cuts.input[cut], cuts.code[cut]
    column = cuts.columns[index]
    parts_gaps = cut - cuts.starts[index] <= PRESENCE
    lowest = MISSING if parts_gaps else cuts.lowest[index]
    highest = code if cuts.is_category[index] and not parts_gaps else 1 << 16
    for word in range(cuts.bits.shape[1]):
        codes = column[word * WORD : word * WORD + WORD]
        upper = present = np.uint64(0)
        for bit in range(len(codes)):
            upper |= np.uint64((codes[bit] >= code) & (codes[bit] <= highest)) << np.uint64(bit)
            present |= np.uint64(codes[bit] >= lowest) << np.uint64(bit)
        cuts.bits[2 * cut, word] = present & ~upper
        cuts.bits[2 * cut + 1, word] = upper
