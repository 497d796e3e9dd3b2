"""The command line. Commands import heavy modules themselves, so `--help` and `compile` start at once."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer

from rulebit_codegen import Format
from rulebit_trainer.model import Decision, Layout, Learner, Target

from . import printing
from .arguments import AsJson, DataFiles, LabelColumn, ModelFile, Name, OtherLayout, OtherTarget, SkipBadRows
from .console import working
from .flash_command import flash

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


def _training_command(builds: bool) -> Callable[..., None]:
    """`train` and `build` take the same options; `build` goes on to compile and emulate."""
    output_help = "The folder for the model and its code." if builds else "The model file to write."

    def command(
        data: DataFiles,
        output: Annotated[Path, Option("-o", "--output", help=output_help)],
        label: Annotated[
            str | None, Option(metavar="COL", help="The column of classes.", show_default="the last")
        ] = None,
        drop: Annotated[list[str] | None, Option(metavar="COL", help="A column to leave out.")] = None,
        keep: Annotated[
            list[str] | None, Option(metavar="COL", help="Use a column that looks like an id.")
        ] = None,
        categorical: Annotated[
            list[str] | None, Option(metavar="COL", help="A column whose numbers are only names.")
        ] = None,
        learner: Annotated[Learner, Option(help="How rules are found.")] = "auto",
        flash: Annotated[
            str | None, Option(metavar="BYTES", help="The most flash that predict may take: 900, 2k.")
        ] = None,
        layout: Annotated[
            Layout | None,
            Option(help="How the rules are laid out.", show_default="masks; lists with --flash"),
        ] = None,
        validation: Annotated[
            Path | None, Option(metavar="FILE", help="Judge models on these rows, not on held-out ones.")
        ] = None,
        like: Annotated[
            Path | None,
            Option(metavar="OLD.json", help="Keep this model's inputs and classes, to fit its firmware."),
        ] = None,
        target: Annotated[Target, Option(help="The chip that the model is for.")] = "cortex-m0plus",
        alpha: Annotated[float, Option(help="The largest p that a rule may have.")] = 0.05,
        decide: Annotated[Decision, Option(help="How SigDirect weighs its rules.")] = "s2",
        jobs: Annotated[int, Option(help="How many cores to use; -1 is all.")] = -1,
        name: Annotated[
            str, Option(help="Names the generated files and functions.", hidden=not builds)
        ] = "model",
        skip_bad_rows: SkipBadRows = False,
        as_json: AsJson = False,
    ) -> None:
        with working():
            from rulebit_trainer.options import Options, parse_flash

            from . import workflows

            options = Options(
                learner=learner,
                flash=parse_flash(flash),
                layout=layout,
                target=target,
                alpha=alpha,
                decide=decide,
                jobs=jobs,
            )
            source = workflows.Source(
                data, label, drop or (), keep or (), categorical or (), skip_bad_rows, validation, like
            )
            if builds:
                result = workflows.build(source, options, output, name)
            else:
                result = workflows.train(source, options, output)
        _finish(result, printing.training, as_json)

    return command


app.command("build", help="Train, compile and emulate, and say what the model costs.")(
    _training_command(True)
)
app.command("train", help="Learn rules from a table and save the model.")(_training_command(False))


@app.command()
def predict(
    model: ModelFile, data: DataFiles, skip_bad_rows: SkipBadRows = False, as_json: AsJson = False
) -> None:
    """Classify each row, as CSV on standard output."""
    with working():
        from . import workflows

        columns = workflows.predict(model, workflows.Source(data, skip_bad_rows=skip_bad_rows))
    printing.predictions(columns, as_json)


@app.command()
def evaluate(
    model: ModelFile,
    data: DataFiles,
    label: LabelColumn = None,
    skip_bad_rows: SkipBadRows = False,
    as_json: AsJson = False,
) -> None:
    """Compare the model's answers with a table's labels."""
    with working():
        from . import workflows

        result = workflows.evaluate(model, workflows.Source(data, label, skip_bad_rows=skip_bad_rows))
    _finish(result, printing.evaluation, as_json)


@app.command()
def rules(model: ModelFile, as_json: AsJson = False) -> None:
    """Print the rules, with their support, confidence and p."""
    with working():
        from rulebit_trainer.model_file import load_model

        from .readable import ReadableRule

        loaded = load_model(model)
    if as_json:
        printing.as_json({"rules": [asdict(ReadableRule.of(loaded, rule)) for rule in loaded.rules]})
    else:
        printing.rules(loaded)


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
def emulate(
    model: ModelFile,
    data: DataFiles,
    target: OtherTarget = None,
    layout: OtherLayout = None,
    label: LabelColumn = None,
    skip_bad_rows: SkipBadRows = False,
    as_json: AsJson = False,
) -> None:
    """Run the generated code on an emulated chip, check it against the desktop, and say what it costs."""
    with working():
        from . import workflows

        result = workflows.emulate(
            model, workflows.Source(data, label, skip_bad_rows=skip_bad_rows), target, layout
        )
    _finish(result, printing.emulation, as_json)


app.command()(flash)


def _finish(result: dict[str, Any], as_text: Callable[[dict[str, Any]], None], as_json: bool) -> None:
    """Print the result; a failed check is printed too, and then sets the exit code."""
    (printing.as_json if as_json else as_text)(result)
    for failure in result.get("failures", ()):
        print(f"Error: {failure}", file=sys.stderr)
    if result.get("failures"):
        raise Exit(1)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    app(prog_name="rulebit")
