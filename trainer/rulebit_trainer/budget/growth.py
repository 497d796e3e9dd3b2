"""A set of rules that grows in rounds: propose, admit, refit, move cuts, prune."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..examples import Examples
from ..model import MISSING, Calibration, Model, Rule
from ..prices import BitPrices
from .cuts import PRESENCE, literal_of, make_cuts, rebin
from .finishing import finished_rules
from .loss import Loss, refit
from .moving import move_cut
from .proposing import Proposer, find_anchors
from .rare_values import names_a_value
from .rule_set import END, LONGEST, MOST_RULES, Candidates, Prices, append, make_evidence, room_for_rules
from .smoothing import with_jittered_copies
from .worth import admit, measure_worths, prune

_LEAST_GAIN = 0.04  # in loss, for a short rule
_RIDGE, _RIDGE_PER_RULE, _RIDGE_OF_A_VALUE = 1.5, 0.015, 0.3
_HEAVIEST = 6.0  # in logits; keeps the lightest weights from rounding to nothing
_HOPELESS = 0.4  # a row whose class is this much less likely than a guess counts half
_LEAST_IMPORTANCE = 0.1
_NEW_CUT_SHARE = 0.7  # of its price is charged to the first rule, since later ones use it for nothing
_KEEP_RATE = 0.5  # a rule stays while it is worth this share of the going rate
_ROUNDS_BETWEEN_MOVES = 3


class Growth:
    """`start` gives the rules to begin with and all that the model says besides its rules."""

    def __init__(self, examples: Examples, start: Model, prices: BitPrices, smoothed: bool) -> None:
        rows = with_jittered_copies(examples) if smoothed else examples
        self._start, self._bit_prices, self._rounds = start, prices, 0
        self._ridge = _RIDGE
        self._cuts = make_cuts(rows, (each for rule in start.rules for each in rule.conditions))
        self._row_weights = rows.row_weights.copy()
        self._row_weights[len(examples) :] *= len(examples) / max(len(rows) - len(examples), 1)
        odds = np.ones((len(rows.classes), len(rows)))
        self._loss = Loss(rows.labels, self._row_weights.copy(), odds, odds.sum(axis=0), _HEAVIEST)
        words = self._cuts.bits.shape[1]
        self._evidence = make_evidence(examples, words, start.alpha)
        self._rules = room_for_rules(words, len(self._cuts.code))
        self._proposer = Proposer(self._cuts, self._loss)
        for rule, path in self._paths_of(start.rules):
            weight = min(rule.weight * start.calibration.scale, _HEAVIEST)
            append(self._rules, self._cuts, self._loss, path, rule.label, weight)
        self._take_stock()
        self.going_rate = 0.1 * len(examples) / (prices.vote + prices.test + prices.toll)
        if len(self):
            self._settle()
            self.going_rate = max(float(np.quantile(self._worths(), 0.1)), 1e-3)

    def __len__(self) -> int:
        return int(self._rules.size[0])

    @property
    def is_exhausted(self) -> bool:
        """True once a new rule would hardly lower the loss, or there is no room for it."""
        shortest_rule = self._bit_prices.vote + self._bit_prices.test
        return self.going_rate * shortest_rule < _LEAST_GAIN or len(self) > 0.9 * MOST_RULES

    @property
    def least_room(self) -> float:
        """The bits of a few short rules."""
        return 3 * (self._bit_prices.vote + self._bit_prices.test)

    def reprice(self, prices: BitPrices) -> None:
        self._bit_prices = prices
        self._take_stock()

    def grow(self, room: float, offered: Sequence[Rule] = (), longest: int = LONGEST) -> None:
        """One round, which adds about `room` bits at most."""
        self._adapt_loss()
        found = self._proposer.propose(self._rules, self._anchors, self._prices, self.going_rate)
        for rule, path in self._paths_of(offered):
            found.append(Candidates(path[None], np.array([rule.label]), np.array([1e9])))
        candidates = Candidates(*map(np.concatenate, zip(*found, strict=True)))
        candidates.paths[:, longest:] = END
        spent, gained = self._admit(candidates, room)
        self.going_rate = min(gained / spent, 2 * self.going_rate) if spent else self.going_rate / 3
        self._refit(sweeps=2)
        self._rounds += 1
        if self._rounds % _ROUNDS_BETWEEN_MOVES == 0 or len(self) < 12:
            self.move_cuts()
        self._prune(self._worths(), _KEEP_RATE * self.going_rate, math.inf)

    def shrink_to(self, bits: float) -> None:
        """Remove the rules of least worth, a few at a time so that the others can make up for them."""
        while self.bits > bits and len(self):
            worths, excess = self._worths(), min(self.bits - bits, 0.06 * self.bits)
            likely = min(int(excess * len(self) / self.bits), len(self) - 1)
            self._prune(worths, float(np.nextafter(np.sort(worths)[likely], math.inf)), excess)
            self._refit(sweeps=1)

    def move_cuts(self) -> None:
        cuts = self._cuts
        used = np.flatnonzero(self._rules.cut_uses)
        movable = used[
            ~cuts.is_category[cuts.input[used]] & (used - cuts.starts[cuts.input[used]] > PRESENCE)
        ]
        moved = [cut for cut in movable.tolist() if move_cut(cuts, self._loss, self._rules, cut)]
        for index in set(cuts.input[moved].tolist()):
            rebin(cuts, index)

    def model(self) -> Model:
        """The rules as they stand."""
        rules, unit = finished_rules(self._rules, self._cuts, self._loss, self._evidence)
        return replace(self._start, rules=rules, calibration=Calibration(unit))

    def _paths_of(self, rules: Sequence[Rule]) -> list[tuple[Rule, NDArray[np.int64]]]:
        literals = {each: literal_of(self._cuts, each) for each in {c for r in rules for c in r.conditions}}
        paths = ((rule, [literals[each] for each in rule.conditions]) for rule in rules)
        return [
            (rule, np.array(path + [END] * (LONGEST + 1 - len(path))))
            for rule, path in paths
            if None not in path and len({each >> 1 for each in path if each}) == len(path) <= LONGEST
        ]

    def _admit(self, candidates: Candidates, room: float) -> tuple[float, float]:
        """The bits spent, and the gain. Rules on one value go apart: a broad rule would shut them out."""
        state = self._rules, self._cuts, self._loss, self._prices, self._evidence
        is_value, spent, gained = names_a_value(self._cuts, candidates.paths), 0.0, 0.0
        for kind in (~is_value, is_value):
            if kind.any() and spent < room:
                paths, labels, worths = (
                    candidates.paths[kind],
                    candidates.labels[kind],
                    candidates.worths[kind],
                )
                bits, gain = admit(*state, paths, labels, worths, self._ridges(paths), float(room - spent))
                spent, gained = spent + bits, gained + gain
        return spent, gained

    def _settle(self) -> None:
        self._adapt_loss()
        self._refit(sweeps=2)
        self.move_cuts()
        self._refit(sweeps=1)

    def _adapt_loss(self) -> None:
        """Spread the weight as rules multiply. Discount lost rows: a little less lost is still wrong."""
        rules, loss = self._rules, self._loss
        broad = np.count_nonzero(~names_a_value(self._cuts, rules.paths[: len(self)]))
        self._ridge = _RIDGE + _RIDGE_PER_RULE * broad / math.sqrt(len(loss.odds))
        rules.ridges[: len(self)] = self._ridges(rules.paths[: len(self)])
        if len(self._cuts.many_valued):  # one rule on its value can win any row back
            return
        chances = loss.odds[loss.labels, np.arange(len(loss.labels))] / loss.totals
        hope = chances / (chances + _HOPELESS / len(loss.odds)) * (1 + _HOPELESS)
        loss.importance[:] = self._row_weights * np.maximum(hope, _LEAST_IMPORTANCE)

    def _ridges(self, paths: NDArray[np.int64]) -> NDArray[np.float64]:
        """Rules on different values share no row, so they cannot spread their weight among them."""
        return np.where(names_a_value(self._cuts, paths), _RIDGE_OF_A_VALUE, self._ridge)

    def _refit(self, sweeps: int) -> None:
        rules, count = self._rules, len(self)
        for _ in range(sweeps):
            refit(
                self._loss,
                rules.rows[:count],
                rules.labels[:count],
                rules.ridges[:count],
                rules.weights[:count],
                0.0,
            )
        self._loss.odds.sum(axis=0, out=self._loss.totals)  # sheds the rounding of many small updates

    def _worths(self) -> NDArray[np.float64]:
        worths = np.zeros(len(self))
        measure_worths(self._rules, self._loss, self._prices, self._evidence, worths)
        return worths

    def _prune(self, worths: NDArray[np.float64], floor: float, most_bits: float) -> None:
        order = worths.argsort(kind="stable")[: np.count_nonzero(worths < floor)]
        prune(self._rules, self._loss, self._prices, self._evidence, order, float(floor), float(most_bits))
        self._take_stock()

    def _take_stock(self) -> None:
        cuts, price = self._cuts, self._bit_prices
        self._anchors = find_anchors(self._rules.paths[: len(self)])
        tests, used = len(self._anchors.steps) // 2, int(np.count_nonzero(self._rules.cut_uses))
        # Below a cut, an input with gaps needs a second test to keep them out.
        guarded = np.zeros((len(cuts.code), 2))
        guarded[:, 0] = (cuts.lowest[cuts.input] > MISSING) & (cuts.code > cuts.lowest[cuts.input])
        guards = guarded.ravel()[self._anchors.steps[:, 1]].sum() / 2
        self.bits = float(len(self) * price.vote + (tests + guards) * price.test + used * price.cut)
        self.bits += price.new_class * len(np.unique(self._rules.labels[: len(self)]))
        wider_tests = 1.44 * tests / max(used, 1)  # each new cut lengthens every test's index a little
        literals = max(price.test, 3.0) * (1 + guarded.ravel())
        self._prices = Prices(
            float(price.vote),
            literals,
            _NEW_CUT_SHARE * (price.cut + wider_tests),
            float(price.new_class),
            float(price.flip),
            float(price.toll),
            cuts.bits,
        )
