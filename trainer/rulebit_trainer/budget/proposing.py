"""One round's candidate rules, for every class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..workers import stop_if_abandoned
from .cuts import Cuts
from .loss import Loss
from .rare_values import propose_values
from .rule_set import END, LONGEST, Candidates, Prices, Rules
from .search import Sample, draw_sample, extend_anchors, weigh_anchors

_SAMPLED_ROWS = 1_024
_FEWEST_INPUTS, _MOST_INPUTS = 4, 32  # searched at once
_WORK = 350_000  # histogram cells a round, for each of eight classes
_MOST_ANCHORS = 300
_PRICE_SHARE = 0.5  # the search's bound is below the true gain, so it is charged less for each bit
_HOPE = 2.5  # and the true gain is rarely more than this many times the bound
_SCAN_ROWS = 60  # searching an anchor costs as much as this many rows, on top of its own


class Anchors(NamedTuple):
    """Both sides of every test that the rules make, in preorder."""

    paths: NDArray[np.int64]
    steps: NDArray[np.int64]  # the depth and the literal at which each path ends


def find_anchors(paths: NDArray[np.int64]) -> Anchors:
    paths = paths[np.lexsort(paths.T[::-1])]
    is_new = paths != END
    is_new[1:] &= np.logical_or.accumulate(paths[1:] != paths[:-1], axis=1)
    rule, depth = np.nonzero(is_new)
    nodes = np.where(np.arange(LONGEST + 1) <= depth[:, None], paths[rule], END)
    nodes = np.concatenate([nodes, nodes ^ (np.arange(LONGEST + 1) == depth[:, None])])
    # Big-endian bytes sort as the paths do, and much faster than by lexsort.
    keys = (nodes + 1).astype(">u4").view(f"S{4 * (LONGEST + 1)}").ravel()
    first = np.unique(keys, return_index=True)[1]
    nodes, depth = nodes[first], np.tile(depth, 2)[first]
    return Anchors(nodes, np.column_stack([depth, nodes[np.arange(len(nodes)), depth]]))


class Proposer:
    def __init__(self, cuts: Cuts, loss: Loss) -> None:
        self._cuts, self._loss = cuts, loss
        self._random = np.random.default_rng(0)
        self._sample = Sample(
            rows=np.zeros(_SAMPLED_ROWS, np.uint32),
            pulls=np.zeros((len(loss.labels), 2), np.float32),
            by_depth=np.zeros((LONGEST + 1, _SAMPLED_ROWS + 1), np.uint32),
            depth_counts=np.zeros(LONGEST + 1, np.int64),
            chosen=np.zeros(_SAMPLED_ROWS + 1, np.uint32),
            histogram=np.zeros((len(cuts.code), 2), np.float32),
        )

    def propose(self, rules: Rules, anchors: Anchors, prices: Prices, going_rate: float) -> list[Candidates]:
        """`going_rate` is the gain per bit of the rules admitted last."""
        cuts, sample, n_classes = self._cuts, self._sample, len(self._loss.odds)
        literal_bits = prices.literals + prices.new_cut * np.repeat(rules.cut_uses == 0, 2)
        rate = _PRICE_SHARE * going_rate
        subsets, work = self._input_subsets(rules), int(_WORK * (8 / n_classes) ** 0.5)
        roots = np.full((max(2, len(cuts.columns) // (2 * _MOST_INPUTS)), LONGEST + 1), END)
        work += len(roots) * subsets.shape[1] * 2 * _SAMPLED_ROWS
        found, taken = [], rules.cut_uses > 0
        for label in range(n_classes):
            stop_if_abandoned()
            own, size = draw_sample(self._loss, label, sample, self._random.random())
            paths = np.concatenate([roots, self._promising(anchors, own, 1.5 * rate * prices.vote)])
            if len(cuts.many_valued):
                found += propose_values(cuts, self._loss, paths[len(roots) - 1 :], label, prices, taken)
            worths = np.zeros(len(paths))
            extend_anchors(cuts, sample, size, subsets, literal_bits, rate, prices, work, paths, worths)
            useful = np.flatnonzero(worths > 0)
            found.append(Candidates(paths[useful], np.full(len(useful), label), worths[useful]))
        return [each._replace(worths=_HOPE * each.worths) for each in found]

    def _input_subsets(self, rules: Rules) -> NDArray[np.int64]:
        """Random halves of the inputs, so that rules differ. In a wide table, those in use come up more."""
        count = len(self._cuts.columns)
        size = min(count, max(_FEWEST_INPUTS, min(count // 2, _MOST_INPUTS)))
        luck = self._random.exponential(size=(max(8, count // size), count))
        if count > 4 * size:
            used = np.unique(self._cuts.input[rules.cut_uses > 0])
            luck[:, used] *= min(1, len(used) / count)
        return np.sort(luck.argsort(kind="stable")[:, :size])

    def _promising(self, anchors: Anchors, own: int, least_pull: float) -> NDArray[np.int64]:
        """Anchors with much pull for the work of searching them, shuffled enough to give each its turn."""
        pulls = np.zeros((len(anchors.steps), 2))
        weigh_anchors(self._cuts, self._sample, own, anchors.steps, least_pull, pulls)
        enough = np.flatnonzero(pulls[:, 0] > least_pull)
        luck = np.sqrt(self._random.exponential(size=len(enough)))
        order = np.argsort(luck * (pulls[enough, 1] + _SCAN_ROWS) / pulls[enough, 0], kind="stable")
        return anchors.paths[enough[order[:_MOST_ANCHORS]]]
