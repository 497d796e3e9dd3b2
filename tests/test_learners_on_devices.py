import pandas as pd
import pytest

import needs
from command import PUMP
from rulebit import RuleClassifier, load
from rulebit_device.emulation import emulate
from rulebit_trainer.columns import readings_of

SETTINGS = [
    *({"learner": learner} for learner in ("budget", "cmr", "cvcr", "cdcr", "cdcr-p")),
    *({"learner": "sigdirect", "decide": way + measure} for way in "sba" for measure in "123"),
    {"learner": "sigdirect", "prune": "coverage"},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda each: "-".join(each.values()))
def test_every_learner_saves_compiles_and_agrees(settings, tmp_path):
    needs.tool("micropython")
    table = pd.read_csv(PUMP)
    X = table.drop(columns="state")
    RuleClassifier(**settings).fit(X[:300], table.state[:300]).save(tmp_path / "m.json")
    classifier = load(tmp_path / "m.json")
    model = classifier.model_
    for target in ("cortex-m0plus", "micropython"):
        run = emulate(model, readings_of(model.inputs, X[300:600]), target)
        assert run.disagreements == 0, run.first_disagreement
        assert (classifier.classes_[run.predicted] == table.state[300:600]).mean() > 0.7


@pytest.mark.parametrize("learner", ["cmr", "cdcr"])
def test_a_covering_learner_refuses_a_budget_that_it_does_not_fit(learner):
    table = pd.read_csv(PUMP)
    with pytest.raises(ValueError, match=r"smallest budget that works[: is]+\d+"):
        RuleClassifier(learner, flash=420).fit(table.drop(columns="state"), table.state)
