import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import entr
from scipy.stats import fisher_exact

from rulebit_trainer import covering
from rulebit_trainer.covering import cmr, learn, value_cover
from rulebit_trainer.covering import table as tables
from rulebit_trainer.covering.rules import by_confidence_then_support, by_significance
from rulebit_trainer.examples import Examples
from rulebit_trainer.model import MAX_SCORE, MAX_WEIGHT, MISSING, Input
from rulebit_trainer.options import Options
from rulebit_trainer.scoring import predict

LEARNERS = ["cmr", "cvcr", "cdcr", "cdcr-p"]
few = settings(max_examples=50)


def table(codes, labels):
    codes = np.array(codes, np.int16)
    inputs = tuple(
        Input(f"x{place}", "category", categories=tuple("0123456789")) for place in range(codes.shape[1])
    )
    return Examples(inputs, tuple(range(max(max(labels) + 1, 2))), codes, np.array(labels, np.int32))


def coded(text):
    return np.array([[MISSING if c == "?" else int(c) for c in row] for row in text.split()], np.int16)


def written(text):
    """Each word is a row: a digit or ? for each of the columns a, b, c..., and then the class."""
    cells = coded(text)
    return table(cells[:, :-1], cells[:, -1])


def fit(examples, learner, **options):
    return learn(examples, Options(learner=learner, **options))


def spelled(model):
    return [
        "".join(f"{'abcd'[each.input]}{each.code}" for each in rule.conditions)
        + f">{rule.label} {rule.correct}/{rule.covered}"
        for rule in model.rules
    ]


def matches(conditions, examples):
    return np.all([examples.codes[:, each.input] == each.code for each in conditions], axis=0)


# Entropies in bits: c0, a0 and a2 have 0, c1 0.72, b0 0.97, and a1 and b1 have 1.
WORKED = written("0000 0100 0010 1000 1100 1011 1111 2011 2111")


def test_cvcr_takes_pure_values_by_size_and_extends_the_others():
    """c0 (4 rows), a0 (3) and a2 (2) are pure. They leave rows 6 and 7 to c1, where a1 is pure."""
    model = fit(WORKED, "cvcr")
    assert spelled(model) == ["c0>0 4/4", "a0>0 3/3", "a2>1 2/2", "c1a1>1 2/2"]
    assert [rule.weight for rule in model.rules] == [3, 2, 1, 1]
    assert (model.learner, model.combine, model.top, model.search_complete) == ("cvcr", "best", 0, True)


# a0, a1 and a2 are pure, and each is one third. That leaves b and c to rule set B.
THIRDS = written("0000 0010 1101 1111 2022 2122")
THIRDS_A = ["a0>0 2/2", "a1>1 2/2", "a2>2 2/2"]


def test_cdcr_grows_b_until_it_is_pure_in_all_rows():
    """b0 and b1 lead in their thirds, but class 2 has them too, so each needs a value of c."""
    second = ["b0c0>0 1/1", "b0c1>0 1/1", "b1c0>1 1/1", "b1c1>1 1/1", "c2>2 2/2"]
    assert spelled(fit(THIRDS, "cdcr")) == THIRDS_A + second


def test_cdcr_p_stops_at_purity_in_the_third_and_ranks_by_confidence_first():
    model = fit(THIRDS, "cdcr-p")
    assert spelled(model) == [*THIRDS_A, "b0>0 2/3", "b1>1 2/3", "c2>2 2/2"]
    assert [rule.weight for rule in model.rules] == [2, 2, 2, 1, 1, 2]
    assert predict(model, coded("10? ?1?")).tolist() == [1, 1]


def test_cdcr_decides_by_support_and_then_by_the_number_of_rules():
    """a1 (2 rows) beats b0c0 (1). a0 ties with c2, until a second rule of class 2 matches."""
    model = fit(THIRDS, "cdcr")
    assert predict(model, coded("100 002")).tolist() == [1, 0]
    weak = replace(model.rules[-1], weight=1)
    assert predict(replace(model, rules=(*model.rules, weak)), coded("002")).tolist() == [2]


def test_cmr_finds_single_values_and_joins_seeds_with_candidates():
    """Class 1: a2 is a rule. c1 (gain 3.4) is the seed; a1 and b1 (0.34) are candidates, and both join."""
    model = fit(WORKED, "cmr", min_confidence=1, top=2)
    assert spelled(model)[:3] == ["a2>1 2/2", "c1a1>1 2/2", "c1b1>1 2/2"]
    assert spelled(model)[3:] == ["a0>0 3/3", "c0>0 4/4"]
    assert [rule.weight for rule in model.rules] == [
        round(MAX_WEIGHT * share) for share in (3 / 4, 3 / 4, 3 / 4, 4 / 5, 5 / 6)
    ]
    assert (model.learner, model.combine, model.top) == ("cmr", "mean", 2)


def test_cmr_extends_a_pair_that_is_not_confident():
    examples = written("0000 0010 0100 0110 1000 1010 1100 1111")
    assert sorted(spelled(fit(examples, "cmr"))) == ["a0>0 4/4", "a1b1c1>1 1/1", "b0>0 4/4", "c0>0 4/4"]


def test_cmr_keeps_what_cannot_be_made_confident_if_it_is_mostly_right():
    assert spelled(fit(written("01 01 00 10 10 10 11 20 21"), "cmr")) == ["a0>1 2/3", "a1>0 3/4"]


def test_cmr_thresholds_are_inclusive_and_have_effect():
    assert "c1>1 4/5" in spelled(fit(WORKED, "cmr", min_confidence=0.8))
    assert "c1>1 4/5" not in spelled(fit(WORKED, "cmr", min_confidence=0.81))
    assert spelled(fit(WORKED, "cmr", min_support=2 / 9))[0] == "a2>1 2/2"
    assert spelled(fit(WORKED, "cmr", min_support=3 / 9))[0] != "a2>1 2/2"


@pytest.mark.parametrize("learner", LEARNERS[1:])
def test_identical_rows_get_a_rule_for_their_majority_below_every_pure_rule(learner):
    model = fit(written("01 01 00 10"), learner)
    assert spelled(model) == ["a1>0 1/1", "a0>1 2/3"]
    assert [rule.weight for rule in model.rules] == [2, 1]


@pytest.mark.parametrize("learner", LEARNERS)
def test_rows_without_values_get_no_rule(learner):
    assert fit(written("?0 ?1"), learner).rules == ()


@st.composite
def random_tables(draw, *, clean):
    """Clean tables have no gaps, and equal rows have equal labels."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, values, columns = draw(st.integers(2, 150)), draw(st.integers(2, 5)), draw(st.integers(1, 6))
    codes = random.integers(0, values, (rows, columns)).repeat(draw(st.sampled_from([1, 13])), axis=0)
    labels = random.integers(0, 3, len(codes))
    if clean:
        return table(codes, labels[np.unique(codes, axis=0, return_inverse=True)[1].ravel()])
    codes[random.random(codes.shape) < draw(st.sampled_from([0, 0.2]))] = MISSING
    return table(codes, labels)


@few
@given(random_tables(clean=True))
def test_cvcr_covers_every_row_with_a_pure_rule(examples):
    model = fit(examples, "cvcr")
    assert np.any([matches(rule.conditions, examples) for rule in model.rules], axis=0).all()
    assert all(rule.confidence == 1 for rule in model.rules)
    assert (predict(model, examples.codes) == examples.labels).all()


def plain_cover(examples, pattern, matched, owed):
    """CVCR without bitsets, for clean tables."""
    codes, labels = examples.codes, examples.labels
    if pattern and len(set(labels[matched])) == 1:
        return [pattern]
    ranked = []
    for column, code in {(column, int(row[column])) for row in codes[owed] for column in range(len(row))}:
        held = matched & (codes[:, column] == code)
        mixed = round(entr(np.bincount(labels[held]) / held.sum()).sum(), 8)
        if held.sum() < matched.sum() or not mixed:
            ranked.append((mixed, -held.sum(), column, code))
    found = []
    for _, _, column, code in sorted(ranked):
        holds = codes[:, column] == code
        if (owed & holds).any():
            found += plain_cover(examples, (*pattern, (column, code)), matched & holds, owed & holds)
            owed = owed & ~holds
    return found


@few
@given(random_tables(clean=True))
def test_cvcr_agrees_with_a_plain_search(examples):
    everything = np.ones(len(examples), bool)
    found = {frozenset((c.input, c.code) for c in rule.conditions) for rule in fit(examples, "cvcr").rules}
    assert found == set(map(frozenset, plain_cover(examples, (), everything, everything)))


@few
@given(random_tables(clean=True))
def test_cdcr_covers_a_row_again_exactly_if_its_other_values_set_it_apart(examples):
    first, both = (fit(examples, learner).rules for learner in ("cvcr", "cdcr"))
    assert [rule.conditions for rule in both[: len(first)]] == [rule.conditions for rule in first]
    assert all(rule.confidence == 1 for rule in both)
    twice = np.zeros(len(examples), bool)
    for rule in both[len(first) :]:
        twice |= matches(rule.conditions, examples)
    packed = tables.make_table(examples)
    starts = {packed.conditions[each.values[0]][0] for each in value_cover.cover_once(packed).patterns}
    banned = {(each.input, each.code) for each in starts}
    for row in np.unique(examples.codes, axis=0, return_index=True)[1]:
        codes = examples.codes[row]
        others = [column for column, code in enumerate(codes) if (column, code) not in banned]
        alike = (examples.codes[:, others] == codes[others]).all(axis=1)
        assert twice[row] == (bool(others) and len(set(examples.labels[alike])) == 1)


@few
@given(random_tables(clean=True))
def test_cdcr_p_has_a_prefix_of_each_rule_of_cdcr(examples):
    short = {(frozenset(rule.conditions), rule.label) for rule in fit(examples, "cdcr-p").rules}
    for rule in fit(examples, "cdcr").rules:
        prefixes = (frozenset(rule.conditions[: end + 1]) for end in range(len(rule.conditions)))
        assert any((prefix, rule.label) in short for prefix in prefixes)


@few
@given(random_tables(clean=True))
def test_cmr_at_full_confidence_fits_clean_rows(examples):
    model = fit(examples, "cmr", min_confidence=1)
    assert (predict(model, examples.codes) == examples.labels).all()


@few
@given(random_tables(clean=False), st.sampled_from(LEARNERS))
def test_figures_are_those_of_all_rows_despite_gaps_and_contradictions(examples, learner):
    model = fit(examples, learner)
    matched = np.zeros(len(examples), bool)
    for place, rule in enumerate(model.rules):
        rows, own = matches(rule.conditions, examples), examples.labels == rule.label
        matched |= rows
        assert (rule.covered, rule.correct) == (rows.sum(), (rows & own).sum())
        assert learner != "cmr" or rule.confidence > 0.5
        if place == 0:
            cells = [[(a & b).sum() for b in (own, ~own)] for a in (rows, ~rows)]
            assert math.exp(rule.log_p) == pytest.approx(fisher_exact(cells, "greater").pvalue)
    assert learner == "cmr" or (matched == (examples.codes != MISSING).any(axis=1)).all()
    assert model.search_complete


@pytest.mark.parametrize("learner", ["cmr", "cvcr"])
def test_a_rule_that_needs_too_many_tests_is_cut(learner):
    """Only all 40 zeros together set the last row apart."""
    model = fit(table(np.eye(41, 40), [0] * 40 + [1]), learner)
    assert not model.search_complete
    assert max(len(rule.conditions) for rule in model.rules) <= tables.MAX_TESTS


def noise():
    random = np.random.default_rng(0)
    return table(random.integers(0, 3, (600, 12)), random.integers(0, 2, 600))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("limit", ["MAX_WORK", "MAX_RULES", "MAX_BITSET_BYTES"])
def test_a_limit_ends_the_search_and_says_so(learner, limit, monkeypatch):
    whole = fit(noise(), learner)
    monkeypatch.setattr(value_cover, "_AT_ONCE", 8)
    for module in [tables] if limit == "MAX_BITSET_BYTES" else [cmr, value_cover]:
        monkeypatch.setattr(module, limit, 20 if limit == "MAX_RULES" else 400)
    cut = fit(noise(), learner)
    assert whole.search_complete
    assert not cut.search_complete
    assert len(cut.rules) < len(whole.rules)


def test_pausing_the_search_changes_nothing(monkeypatch):
    whole = fit(noise(), "cdcr")
    monkeypatch.setattr(value_cover, "_AT_ONCE", 1)
    assert fit(noise(), "cdcr") == whole


def test_weights_stay_in_range_with_very_many_rules():
    counts, labels = np.arange(1, 100_000), np.zeros(99_999, np.int64)
    ranks = by_confidence_then_support(counts, counts, labels, 2)
    assert (ranks[0], ranks[-1]) == (1, MAX_WEIGHT)
    assert (np.diff(ranks) >= 0).all()
    assert 0.99 * MAX_SCORE < by_significance(counts, counts, labels, 2).sum() <= MAX_SCORE


def test_cmr_that_runs_out_starts_again_on_fewer_rows(monkeypatch):
    random = np.random.default_rng(0)
    codes = random.integers(4, size=(4000, 8))
    labels = (codes[:, 0] + codes[:, 1] + (random.random(len(codes)) < 0.1)) % 3
    examples, options = table(codes, labels), Options(learner="cmr")
    monkeypatch.setattr(cmr, "MAX_WORK", 100_000)
    cut = learn(examples, options)
    monkeypatch.setattr(covering, "FEWEST_ROWS", 300)
    retried = learn(examples, options)
    before, after = ((predict(model, examples.codes) == labels).mean() for model in (cut, retried))
    assert after > before + 0.05
    assert not retried.search_complete
    for rule in retried.rules:
        holds = np.all([codes[:, each.input] == each.code for each in rule.conditions], axis=0)
        assert (rule.covered, rule.correct) == (holds.sum(), (labels[holds] == rule.label).sum())
