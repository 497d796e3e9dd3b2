"""Models small enough to edit by eye, and names that are easy to mishandle."""

from needs import ROOT
from rulebit_trainer.model import Condition, Input, Model, Rule, Trial

PUMP_MODEL = ROOT / "tests" / "stored" / "model_v1.json"
NAMES = ["temp (°C)", "温度", "a-b", "a_b", "1st", "5", "*/", "??/", 'a"b', "end\\", "a\nb", "=1+1", "#1"]
NAMES += ["<script>", "</title><b id=stray>", "&amp;", "{{ 1 }}"]
HOT = Rule((Condition(1, ">=", 640), Condition(0, ">=", 50), Condition(0, ">=", 100)), 1, 5, 10, 9, -5.0)
MODEL = Model(
    inputs=(
        Input("rpm", "integer", fill=0),
        Input("oil temp", "float", exponent=4),
        Input("mode", "category", categories=("idle", "run")),
    ),
    classes=("ok", "worn"),
    class_counts=(30, 10),
    rules=(HOT, Rule((Condition(2, "==", 0),), 0, 3, 20, 19, -4.0)),
    held_out_accuracy=0.9,
    trials=(Trial("budget", 2, 200, 0.9),),
)
