"""CMR's rounds: one-condition rules, the join of seeds with candidates, and greedy extension."""

import numpy as np
from numpy.typing import NDArray

from ..messages import progress
from ..workers import stop_if_abandoned
from .foil import Contest, Values
from .table import FULL, MAX_RULES, MAX_WORK, Found, Integers, Pattern, Table

# A round takes only the best of each, or wide tables would join millions of pairs.
MAX_CANDIDATES = 64
MAX_SEEDS = 16
MAX_NEW_SEEDS = 16
_ROUNDING = 1e-9

Gains = NDArray[np.float64]


def multiple_rules(table: Table, min_support: float, min_confidence: float) -> Found:
    """Each class has an equal share of what the classes before it left of the limits."""
    patterns: list[Pattern] = []
    complete, ran_out, work_left = True, False, MAX_WORK
    labels = [label for label in np.argsort(table.class_counts, kind="stable") if table.class_counts[label]]
    for done, label in enumerate(labels):
        progress.info("Covering rows: class %d of %d", done + 1, len(labels))
        contest, sharing = Contest(table, label, float(min_confidence)), len(labels) - done
        most_rules = len(patterns) + (MAX_RULES - len(patterns)) // sharing
        while contest.positives:
            stop_if_abandoned()
            rules, dead_ends = _round(contest, min_support)
            if not rules and not dead_ends:
                break
            patterns += [Pattern(values, int(label)) for values in rules]
            complete &= all(contest.tests[list(values)].sum() < FULL for values in dead_ends)
            contest.remove(rules or dead_ends)
            if contest.positives and (contest.work > work_left // sharing or len(patterns) >= most_rules):
                complete, ran_out = False, True
                break
        work_left -= contest.work
    return Found(patterns, complete, ran_out)


def _round(contest: Contest, min_support: float) -> tuple[list[Values], list[Values]]:
    """New rules, and the extensions that ended as no rule."""
    least_rows = min_support * (contest.positives + contest.negatives) - _ROUNDING
    hits, misses = contest.counts(())
    alone = contest.confident(hits, misses) & (hits + misses >= least_rows)
    rules: list[Values] = [(value,) for value in np.flatnonzero(alone).tolist()]
    gains = np.where(alone, 0, contest.gains(hits, misses))
    candidates = _best(gains, gains > _ROUNDING, MAX_CANDIDATES)
    if not len(candidates):
        return rules, []
    least_gain = gains[gains > _ROUNDING].mean() - _ROUNDING
    seeds = candidates[gains[candidates] >= least_gain][:MAX_SEEDS]
    pairs, new_seeds = _join(contest, seeds, candidates, least_rows, least_gain)
    rules += pairs
    if not rules and not new_seeds:
        new_seeds = [(int(seeds[0]),)]  # or the rows that are left would never get a rule
    extended = [contest.extend(seed) for seed in new_seeds]
    rules += [values for values, is_rule in extended if is_rule]
    return rules, [values for values, is_rule in extended if not is_rule]


def _join(
    contest: Contest, seeds: Integers, candidates: Integers, least_rows: float, least_gain: float
) -> tuple[list[Values], list[Values]]:
    """The pairs that are rules, and those that are new seeds. The seeds are the first candidates."""
    counts = [contest.counts((seed,), candidates) for seed in seeds.tolist()]
    hits, misses = np.triu(np.stack(counts, axis=1), 1).reshape(2, -1)  # each pair once
    confident, gains = contest.confident(hits, misses), contest.gains(hits, misses)
    promising = ~confident & (hits > 0) & (hits + misses >= least_rows) & (gains >= least_gain)

    def pairs(places: Integers) -> list[Values]:
        firsts, seconds = np.divmod(places, len(candidates))
        return list(zip(seeds[firsts].tolist(), candidates[seconds].tolist(), strict=True))

    return pairs(np.flatnonzero(confident)), pairs(_best(gains, promising, MAX_NEW_SEEDS))


def _best(gains: Gains, eligible: NDArray[np.bool_], most: int) -> Integers:
    places = np.flatnonzero(eligible)
    return places[np.argsort(-gains[places], kind="stable")[:most]]
