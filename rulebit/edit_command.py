"""`rulebit edit`."""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulebit_codegen import flash_bytes
from rulebit_trainer.editing import edited
from rulebit_trainer.errors import InputError, counted
from rulebit_trainer.messages import notes, progress, silenced
from rulebit_trainer.model import Model
from rulebit_trainer.options import parse_flash
from rulebit_trainer.wording import quoted

from . import printing
from .arguments import AsJson, DataForModel, GroupColumn, LabelColumn, ModelFile, SkipBadRows
from .console import working
from .overwriting import check_apart
from .printing import Result
from .readable import check_budget

_COMPARED = "accuracy", "balanced_accuracy"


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
        from rulebit_trainer.model_file import load_model, save_model

        check_apart(output, [text, *(data or ())])
        old = load_model(model)
        new = edited(old if flash is None else replace(old, flash=parse_flash(flash)), read_rules(text))
        result = _changes(old, new)
        check_budget(new, result["flash"])
        if data:
            new, measured = _measured(old, new, DataForModel(data, label, group, skip_bad_rows))
            result = {**result, **measured}
        elif not result["unchanged"] == len(old.rules) == len(new.rules):
            notes.info("The edited model is not measured. Give --data to count its statistics and accuracy.")
        save_model(new, output)
    (printing.as_json if as_json else _print_edit)({**result, "files": [str(output)]})


def read_rules(path: Path) -> str:
    """Decoded as a model file is, so it may also be the UTF-16 that PowerShell's `>` writes."""
    from rulebit_trainer.model_file import read_within_limit

    content = read_within_limit(path, "`rulebit rules -o` writes the rules.")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _changes(old: Model, new: Model) -> Result:
    return {
        "rules": len(new.rules),
        "unchanged": (Counter(new.rules) & Counter(old.rules)).total(),
        "rules_before": len(old.rules),
        "flash": flash_bytes(new),
        "target": new.target,
    }


def _measured(old: Model, new: Model, source: DataForModel) -> tuple[Model, Result]:
    """`new` with the statistics of the rows, and how both models do on them."""
    from rulebit_trainer.evaluation import evaluate
    from rulebit_trainer.recounting import recounted

    from .sources import rows_for

    rows = rows_for(source, old, need_labels=True)
    assert rows.labels is not None
    new = recounted(new, rows.codes, rows.labels)
    progress.info("Scoring the rows with the former rules")
    with silenced():
        before = evaluate(old, rows.codes, rows.labels)
    progress.info("Scoring the rows with the edited rules")
    return new, {"before": asdict(before), "after": asdict(evaluate(new, rows.codes, rows.labels))}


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
