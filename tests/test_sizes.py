"""flash_bytes bounds what every compiler links, and bit_prices follows it."""

from dataclasses import replace

import pytest

import needs
from linked_sizes import COMPILERS, linked_sizes, need_compilers
from random_models import random_model, random_readings, shaped_model
from rulebit_codegen import LAYOUTS, bit_prices, flash_bytes
from rulebit_device.emulation import emulate
from rulebit_trainer.model import Condition, Input, Model, Rule

# The prices were fitted on other seeds.
MODELS = [shaped_model(-seed) for seed in range(1, 5)] + [random_model(1), random_model(2, rules=0)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", COMPILERS)
def test_no_compiler_links_more_than_the_bound_and_one_comes_near(target, layout):
    need_compilers(target)
    models = [replace(model, layout=layout, target=target) for model in MODELS]
    sizes = [linked_sizes(models, family) for family in COMPILERS[target]]
    for model, *linked in zip(models, *sizes, strict=True):
        assert max(linked) <= flash_bytes(model) <= max(linked) * (1.7 if layout == "branches" else 1) + 160


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", ["cortex-m0plus", "micropython"])
def test_emulate_reports_a_size_within_the_bound(target, layout):
    needs.tool("micropython")
    for model in MODELS[2:]:
        model = replace(model, layout=layout, target=target)
        flash = emulate(model, random_readings(model, 2), target).flash
        assert flash == flash_bytes(model) if target == "micropython" else flash <= flash_bytes(model)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", [*COMPILERS, "micropython"])
def test_prices_tell_what_more_votes_cost(target, layout):
    inputs = tuple(Input(f"in {n}", "integer", fill=0) for n in range(8))
    paths = [(Condition(n % 8, ">=", 1 + n % 5), Condition(n % 7, "<", 9)) for n in range(64)]
    rules = tuple(Rule(path, n % 4, 1 + n % 7) for n, path in enumerate(paths))
    model = Model(inputs, (0, 1, 2, 3), (4, 3, 2, 1), rules, layout=layout, target=target)
    added = 8 * (flash_bytes(replace(model, rules=rules * 2)) - flash_bytes(model))
    assert added == pytest.approx(len(rules) * bit_prices(model).vote, rel=0.25)
    assert bit_prices(replace(model, rules=())).vote > 0


def test_prices_tell_what_the_first_rule_of_a_class_costs_in_branches():
    def with_votes_for(labels):
        rules = tuple(Rule((Condition(0, ">=", 1),), label, 1) for label in labels)
        return Model((Input("a", "integer"),), (0, 1, 2), (1, 1, 1), rules, layout="branches")

    one, two = with_votes_for([0, 0]), with_votes_for([0, 1])
    assert 8 * (flash_bytes(two) - flash_bytes(one)) == pytest.approx(bit_prices(one).new_class, abs=8)
    assert bit_prices(one).new_class > bit_prices(one).vote
