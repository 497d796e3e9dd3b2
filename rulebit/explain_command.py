"""`rulebit explain`."""

from collections.abc import Iterable
from typing import Annotated

from typer import Option

from rulebit_trainer.model import Model, Rule
from rulebit_trainer.wording import quoted

from . import printing
from .arguments import AsJson, DataForModel, ModelFile, with_groups
from .console import working
from .printing import Result
from .readable import ReadableRule

_MOST_LINES = 30  # of each list in a row's text; JSON has all


@with_groups
def explain(
    model: ModelFile,
    source: DataForModel,
    row: Annotated[
        list[int] | None, Option(metavar="N", min=1, help="A data row, from 1.", show_default="the first ten")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the rules that hold for a row, and each class's score."""
    with working():
        from rulebit_trainer.model_file import load_model
        from rulebit_trainer.rows import code_rows

        from .explaining import explanations
        from .sources import for_model

        loaded = load_model(model)
        data = for_model(source, loaded, need_labels=False, want_labels=True).data
        explained = explanations(loaded, code_rows(loaded, data), row or ())
    if as_json:
        printing.as_json({"rows": explained})
    else:
        print_explanations(loaded, explained)


def print_explanations(model: Model, explained: Iterable[Result]) -> None:
    used = _tested_names(model, model.rules)
    for place, each in enumerate(explained):
        print(end="\n" if place else "")
        _print_explanation(model, each, used)


def _print_explanation(model: Model, row: Result, used: set[str]) -> None:
    labelled = "" if row["label"] is None else f" Its label is {quoted(row['label'])}."
    subject = "The window that ends at row" if model.window else "Row"
    print(
        f"{subject} {row['row']}: {quoted(row['prediction'])}, "
        f"with probability {row['probability']:.2f} and margin {row['margin']:,}.{labelled}"
    )
    held = [model.rules[rule["index"]] for rule in row["rules"]]
    listed = _most_telling(held, model.classes.index(row["prediction"]))
    if len(used) <= _MOST_LINES:
        _print_readings("Readings that the model uses:", row, used)
    else:
        _print_readings("Readings that these rules test:", row, _tested_names(model, listed))
    print("Rules that hold:" if held else "No rule holds, so the answer is the default class.")
    for rule in listed:
        print(f"  {ReadableRule.of(model, rule)}")
    _print_rest(len(held))
    print("Scores:")
    ranked = sorted(row["scores"].items(), key=lambda pair: (-pair[1], pair[0] != str(row["prediction"])))
    printing.table([(quoted(label), f"{score:,}") for label, score in ranked[:_MOST_LINES]])
    _print_rest(len(ranked))


def _most_telling(rules: list[Rule], answer: int) -> list[Rule]:
    """All, or of too many the heaviest, with those for the answer first."""
    if len(rules) <= _MOST_LINES:
        return rules
    return sorted(rules, key=lambda rule: (rule.label != answer, -rule.weight))[:_MOST_LINES]


def _tested_names(model: Model, rules: Iterable[Rule]) -> set[str]:
    return {model.inputs[each.input].name for rule in rules for each in rule.conditions}


def _print_readings(title: str, row: Result, names: set[str]) -> None:
    if names:
        print(title)
        printing.table([(quoted(name), text) for name, text in row["readings"].items() if name in names], "<")


def _print_rest(count: int) -> None:
    if count > _MOST_LINES:
        print(f"  and {count - _MOST_LINES:,} more, which --json gives")
