from dataclasses import replace
from fractions import Fraction
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulebit_trainer.model import MAX_WEIGHT
from rulebit_trainer.prices import Costs
from rulebit_trainer.scoring import predict, scores
from rulebit_trainer.sigdirect import learn, significant_rules
from rulebit_trainer.sigdirect.trimming import trimmed
from rulebit_trainer.sigdirect.weights import ranks
from test_sigdirect import OPTIONS, matches, small_tables, table

COVERAGE = replace(OPTIONS, prune="coverage")
PRUNINGS = st.sampled_from(["instance", "coverage"])
MEASURES = {
    "1": lambda rule: -rule.log_p,
    "2": lambda rule: rule.confidence,
    "3": lambda rule: -rule.log_p * rule.confidence,
}


def noisy_table(rows=600, columns=7):
    random = np.random.default_rng(0)
    codes = random.integers(0, 3, (rows, columns))
    return table(codes, (codes[:, :4].sum(axis=1) + random.integers(0, 3, rows)) // 4)


def rank(rule):
    return Fraction(rule.correct, rule.covered), rule.correct, -len(rule.conditions)


def assert_is_a_coverage_pass(examples, options):
    """Rules of equal rank may come in any order, so each rank is checked as a whole."""
    kept = {(rule.label, rule.conditions): rule.count for rule in learn(examples, options).rules}
    rules, complete = significant_rules(examples, options)
    assert complete
    remaining = np.ones(len(examples), bool)
    for merit in sorted({rank(rule) for rule in rules}, reverse=True):
        equals = {(rule.label, rule.conditions) for rule in rules if rank(rule) == merit}
        right = {key: matches(examples, key[1]) & (examples.labels == key[0]) for key in equals}
        before = remaining.copy()
        for key in equals & kept.keys():
            others = [matches(examples, other[1]) for other in equals & kept.keys() - {key}]
            its_alone = right[key] & before & ~np.any(others, axis=0)
            assert max(1, its_alone.sum()) <= kept[key] <= (right[key] & before).sum()
            remaining &= ~matches(examples, key[1])
        assert not any((rows & remaining).any() for rows in right.values())
    assert kept.keys() <= {(rule.label, rule.conditions) for rule in rules}


@given(small_tables(), st.sampled_from([0.05, 0.5]))
def test_coverage_equals_a_pass_over_all_significant_rules(examples, alpha):
    assert_is_a_coverage_pass(examples, replace(COVERAGE, alpha=alpha))


def test_coverage_holds_with_long_rules():
    assert_is_a_coverage_pass(noisy_table(), COVERAGE)


def test_coverage_drops_a_rule_whose_rows_another_class_took():
    # x0=0 -> 0 (40 of 50) outranks x1=1 -> 1 (10 of 30), and takes all ten rows of class 1.
    examples = table([[0, 0]] * 20 + [[0, 1]] * 30 + [[1, 0]] * 50, [0] * 40 + [1] * 10 + [2] * 50)
    assert {rule.label for rule in learn(examples, OPTIONS).rules} == {0, 1, 2}
    assert {rule.label for rule in learn(examples, COVERAGE).rules} == {0, 2}


def test_under_coverage_each_rule_votes_once():
    examples = table([0] * 40 + [1] * 10, [0] * 40 + [1] * 10)
    first, second = learn(examples, COVERAGE).rules
    assert (first.count, second.count) == (40, 10)
    assert first.weight == second.weight


def test_a_cut_coverage_search_says_so_and_is_the_same_on_any_cores():
    examples = noisy_table(2000, 14)
    one, two = (learn(examples, replace(COVERAGE, jobs=jobs), effort=0.001) for jobs in (1, 2))
    assert one.rules and not one.search_complete
    assert one == two


def matching(model, examples, combine):
    """Rows x classes: `combine` of the measures of the matching rules, or 0."""
    measure = MEASURES[model.decide[1]]
    fired = [(rule, matches(examples, rule.conditions)) for rule in model.rules]
    return np.array(
        [
            [
                combine([measure(rule) for rule, rows in fired if rows[row] and rule.label == label] or [0])
                for label in model.classes
            ]
            for row in range(len(examples))
        ]
    )


def assert_answers_the_highest(model, examples, combine, tolerance):
    exact = matching(model, examples, combine)
    answered = exact[np.arange(len(examples)), predict(model, examples.codes)]
    assert answered == pytest.approx(exact.max(axis=1), abs=tolerance)


@given(small_tables(), st.sampled_from(["b1", "b2", "b3"]), PRUNINGS)
def test_the_best_rule_decides(examples, decide, prune):
    assert_answers_the_highest(
        learn(examples, replace(OPTIONS, decide=decide, prune=prune)), examples, max, 1e-7
    )


@given(small_tables(), st.sampled_from(["a1", "a2", "a3"]), PRUNINGS)
def test_scores_are_the_average_to_sixteen_bits(examples, decide, prune):
    model = learn(examples, replace(OPTIONS, decide=decide, prune=prune))
    unit = max(map(MEASURES[decide[1]], model.rules), default=1) / MAX_WEIGHT
    assert scores(model, examples.codes) == pytest.approx(matching(model, examples, mean) / unit, abs=1.5)


def test_ranks_are_dense_and_fit_a_weight():
    assert ranks(np.array([0.5, 9, 0.5 + 1e-13, 2]), 1e-12).tolist() == [1, 3, 1, 2]
    many = ranks(np.arange(200_000.0))
    assert (many[0], many[-1]) == (1, MAX_WEIGHT)
    assert set(np.diff(many)) == {0, 1}


@pytest.mark.parametrize(("decide", "combine", "tolerance"), [("b1", max, 1e-7), ("a2", mean, 1e-4)])
@pytest.mark.parametrize("prune", ["instance", "coverage"])
def test_a_trimmed_model_decides_in_the_same_way(decide, combine, tolerance, prune):
    examples = noisy_table(3000, 12)
    whole = learn(examples, replace(OPTIONS, decide=decide, prune=prune))
    most = len(whole.rules) * 3 // 4
    model = trimmed(replace(whole, flash=most), Costs(lambda model: len(model.rules), None))
    assert len(model.rules) == most
    assert_answers_the_highest(model, examples.take(np.arange(300)), combine, tolerance)
