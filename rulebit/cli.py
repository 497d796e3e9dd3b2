"""The command line. Commands import heavy modules themselves, so `--help` and `compile` start at once."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer

from rulebit_codegen import Format
from rulebit_trainer.options import parse_flash

from . import flash_command, printing
from .arguments import (
    AsJson,
    Budget,
    Budgets,
    ChosenLearner,
    DataFiles,
    DataForModel,
    GroupColumn,
    ModelFile,
    Name,
    OtherLayout,
    OtherTarget,
    Settings,
    SkipBadRows,
    TrainingData,
    Validation,
    with_groups,
)
from .console import working
from .edit_command import edit
from .explain_command import explain
from .report_command import report
from .rules_command import rules

app = Typer(
    help="Train readable if-then rules, and run them on a microcontroller.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rulebit {version('rulebit')}")
        raise Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Holds the options that come before a command."""


@app.command()
@with_groups
def build(
    source: TrainingData,
    output: Annotated[Path, Option("-o", "--output", help="The folder for the model and its code.")],
    settings: Settings,
    flash: Budget = None,
    learner: ChosenLearner = "auto",
    validation: Validation = None,
    name: Name = "model",
    as_json: AsJson = False,
) -> None:
    """Train, compile and emulate, and say what the model costs."""
    with working():
        from . import workflows

        result = workflows.build(source, settings.options(learner, flash), validation, output, name)
    _finish(result, printing.training, as_json)


@app.command()
@with_groups
def train(
    source: TrainingData,
    output: Annotated[Path, Option("-o", "--output", help="The model file to write.")],
    settings: Settings,
    flash: Budget = None,
    learner: ChosenLearner = "auto",
    validation: Validation = None,
    as_json: AsJson = False,
) -> None:
    """Learn rules from a table and save the model."""
    with working():
        from . import workflows

        result = workflows.train(source, settings.options(learner, flash), validation, output)
    _finish(result, printing.training, as_json)


@app.command()
@with_groups
def compare(source: TrainingData, settings: Settings, flash: Budgets = None, as_json: AsJson = False) -> None:
    """Try every learner and a decision tree on the same folds."""
    with working():
        from . import workflows

        budgets = list(dict.fromkeys(map(parse_flash, flash or ())))
        result = workflows.compare(source, settings.options(), budgets or [None])
    _finish(result, printing.comparison, as_json)


@app.command()
def predict(
    model: ModelFile,
    data: DataFiles,
    group: GroupColumn = None,
    skip_bad_rows: SkipBadRows = False,
    as_json: AsJson = False,
) -> None:
    """Classify each row, as CSV on standard output."""
    with working():
        from . import workflows

        columns = workflows.predict(model, DataForModel(data, group=group, skip_bad_rows=skip_bad_rows))
    printing.predictions(columns, as_json)


@app.command()
@with_groups
def evaluate(model: ModelFile, source: DataForModel, as_json: AsJson = False) -> None:
    """Compare the model's answers with a table's labels."""
    with working():
        from . import workflows

        result = workflows.evaluate(model, source)
    _finish(result, printing.evaluation, as_json)


for command in (rules, edit, explain, report):
    app.command()(command)


@app.command("compile")
def compile_(
    model: ModelFile,
    output: Annotated[Path, Option("-o", "--output", help="The folder to write to.")],
    format: Annotated[Format, Option(help="What to generate.")] = "c",
    name: Name = "model",
    layout: OtherLayout = None,
    as_json: AsJson = False,
) -> None:
    """Write the model as source code."""
    with working():
        from rulebit_codegen import write
        from rulebit_trainer.model_file import load_model

        files = write(load_model(model), output, format, name, layout)
    _finish({"files": [str(file) for file in files]}, printing.files, as_json)


@app.command()
@with_groups
def emulate(
    model: ModelFile,
    source: DataForModel,
    target: OtherTarget = None,
    layout: OtherLayout = None,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Run every row and probe, however many.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run the generated code on an emulated chip, check it against the desktop, and say what it costs."""
    with working():
        from . import workflows

        result = workflows.emulate(model, source, target, layout, exhaustive)
    _finish(result, printing.emulation, as_json)


app.command()(flash_command.flash)


def _finish(result: dict[str, Any], as_text: Callable[[dict[str, Any]], None], as_json: bool) -> None:
    """Print the result; a failed check is printed too, and then sets the exit code."""
    (printing.as_json if as_json else as_text)(result)
    for failure in result.get("failures", ()):
        print(f"Error: {failure}", file=sys.stderr)
    if result.get("failures"):
        raise Exit(1)


def main() -> None:
    gc.set_threshold(50_000)  # or half the time on a large model goes on looking for cycles among its rules
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    app(prog_name="rulebit")
