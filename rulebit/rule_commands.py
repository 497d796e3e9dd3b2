"""The commands for reading a model: `rules`, `edit`, `explain` and `report`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from rulebit_codegen import flash_bytes
from rulebit_trainer.errors import DeviceError, InputError, counted
from rulebit_trainer.files import write_files
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Model
from rulebit_trainer.options import parse_flash
from rulebit_trainer.wording import quoted

from . import printing
from .arguments import AsJson, DataForModel, GroupColumn, LabelColumn, ModelFile, SkipBadRows, with_groups
from .console import working
from .readable import ReadableRule, rules_text, with_rules

Result = dict[str, Any]

_COMPARED = "accuracy", "balanced_accuracy"


def rules(
    model: ModelFile,
    output: Annotated[Path | None, Option("-o", "--output", help="Write the rules to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the rules, with their support, confidence and p, in a form that `edit` reads."""
    with working():
        loaded = _load(model)
        if output:
            _check_apart(output, [model])
            write_files({output: rules_text(loaded)})
    if as_json:
        printing.as_json({"rules": [asdict(ReadableRule.of(loaded, rule)) for rule in loaded.rules]})
    elif output:
        printing.files({"files": [str(output)]})
    else:
        print(rules_text(loaded), end="")


def edit(
    model: ModelFile,
    text: Annotated[Path, Argument(metavar="RULES", help="Edited text from `rulebit rules`.")],
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")],
    data: Annotated[
        list[Path] | None, Option("--data", metavar="DATA", help="Count the statistics on these rows.")
    ] = None,
    label: LabelColumn = None,
    group: GroupColumn = None,
    skip_bad_rows: SkipBadRows = False,
    flash: Annotated[
        str | None, Option(metavar="BYTES", help="A new flash budget.", show_default="as trained for")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a model from edited rules."""
    with working():
        from rulebit_trainer.model_file import save_model

        _check_apart(output, [text, *(data or ())])
        old = _load(model)
        new = with_rules(old if flash is None else replace(old, flash=parse_flash(flash)), _read(text))
        kept = (Counter(new.rules) & Counter(old.rules)).total()
        result: Result = {
            "rules": len(new.rules),
            "unchanged": kept,
            "rules_before": len(old.rules),
            "flash": flash_bytes(new),
            "target": new.target,
        }
        if data:
            new, measured = _measured(old, new, DataForModel(data, label, group, skip_bad_rows))
            result |= measured
        elif not kept == len(old.rules) == len(new.rules):
            notes.info("The edited model is not measured. Give --data to count its statistics and accuracy.")
        save_model(new, output)
    (printing.as_json if as_json else _print_edit)(result | {"files": [str(output)]})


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
        from rulebit_trainer.rows import code_rows

        from .explaining import explanations
        from .sources import for_model

        loaded = _load(model)
        data = for_model(source, loaded, need_labels=False, want_labels=True).data
        explained = explanations(loaded, code_rows(loaded, data), row or ())
    if as_json:
        printing.as_json({"rows": explained})
        return
    for place, each in enumerate(explained):
        print(end="\n" if place else "")
        _print_explanation(loaded, each)


@with_groups
def report(
    model: ModelFile,
    source: DataForModel,
    output: Annotated[Path, Option("-o", "--output", help="The HTML file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write one HTML page on the model's accuracy, rules, inputs and cost."""
    with working():
        from .report import are_training_rows, render
        from .sources import rows_for

        _check_apart(output, [model, *source.data])
        loaded = _load(model)
        rows = rows_for(source, loaded, need_labels=True)
        assert rows.labels is not None
        emulation = _emulation(model, source)
        seen = are_training_rows(loaded, rows.codes, rows.labels)
        write_files({output: render(loaded, rows.codes, rows.labels, emulation, seen)})
        failures = emulation["failures"] if emulation else []
        for failure in failures:
            notes.warning(failure)
    (printing.as_json if as_json else printing.files)({"files": [str(output)], "failures": failures})
    if failures:
        raise Exit(1)


def _load(path: Path) -> Model:
    from rulebit_trainer.model_file import load_model

    return load_model(path)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. `rulebit rules -o` makes one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _check_apart(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is one of the files to read. Give another name for the output.")


def _measured(old: Model, new: Model, source: DataForModel) -> tuple[Model, Result]:
    """`new` with the statistics of the rows, and how both models do on them."""
    from rulebit_trainer.evaluation import evaluate
    from rulebit_trainer.messages import silenced
    from rulebit_trainer.recounting import recounted

    from .sources import rows_for

    rows = rows_for(source, old, need_labels=True)
    assert rows.labels is not None
    new = recounted(new, rows.codes, rows.labels)
    with silenced():
        before = evaluate(old, rows.codes, rows.labels)
    return new, {"before": asdict(before), "after": asdict(evaluate(new, rows.codes, rows.labels))}


def _emulation(model: Path, source: DataForModel) -> Result | None:
    from . import workflows

    if not all(path.is_file() for path in source.data):
        notes.info("A pipe is read only once, so nothing is emulated. Give a file for the full cost.")
        return None
    try:
        return workflows.emulate(model, source, None, None)
    except (InputError, DeviceError) as error:
        notes.warning(f"The report gives only a bound on the size. {error}")
        return None


def _print_edit(result: Result) -> None:
    print(
        f"The model has {counted(result['rules'], 'rule')}, in at most {result['flash']:,} bytes "
        f"on {result['target']}. "
        f"{result['unchanged']:,} of the former {result['rules_before']:,} are unchanged."
    )
    if "after" in result:
        both = result["before"], result["after"]
        shares = [(key.replace("_", " "), [each[key] for each in both]) for key in _COMPARED]
        for pair in zip(*(each["classes"] for each in both), strict=True):
            for key in ("recall", "precision"):
                shares.append((f"{key} of {quoted(pair[0]['label'])}", [each[key] for each in pair]))
        rows = [(title, *map(printing.percent, pair)) for title, pair in shares]
        printing.table([(f"on {both[0]['rows']:,} rows", "before", "after"), *rows])
    printing.files(result)


def _print_explanation(model: Model, row: Result) -> None:
    labelled = "" if row["label"] is None else f" Its label is {quoted(row['label'])}."
    subject = "The window that ends at row" if model.window else "Row"
    print(
        f"{subject} {row['row']}: {quoted(row['prediction'])}, "
        f"with probability {row['probability']:.2f} and margin {row['margin']:,}.{labelled}"
    )
    tested = {model.inputs[c.input].name for rule in model.rules for c in rule.conditions}
    if readings := [(quoted(name), text) for name, text in row["readings"].items() if name in tested]:
        print("Readings that the model uses:")
        printing.table(readings, align="<")
    print("Rules that hold:" if row["rules"] else "No rule holds, so the answer is the default class.")
    for rule in row["rules"]:
        print(f"  {ReadableRule.of(model, model.rules[rule['index']])}")
    print("Scores:")
    ranked = sorted(row["scores"].items(), key=lambda pair: -pair[1])
    printing.table([(quoted(label), f"{score:,}") for label, score in ranked])
