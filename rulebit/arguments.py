"""The arguments and options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rulebit_trainer.errors import InputError
from rulebit_trainer.model import Decision, Layout, Learner, Target
from rulebit_trainer.options import Options, Pruning, parse_flash

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from `rulebit train`.")]
DataFiles = Annotated[list[Path], Argument(metavar="DATA", help="One table or more; - is standard input.")]
LabelColumn = Annotated[
    str | None, Option("--label", metavar="COL", help="The column of classes.", show_default="as in training")
]
GroupColumn = Annotated[
    str | None, Option("--group", metavar="COL", help="The column that names each row's recording.")
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave out broken rows instead of stopping.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Name = Annotated[str, Option("--name", help="Names the generated files and prefixes the C functions.")]
ChosenLearner = Annotated[Learner, Option("--learner", help="How rules are found.")]
Budget = Annotated[
    str | None, Option("--flash", metavar="BYTES", help="The most flash for predict: 900, 2k.")
]
Budgets = Annotated[
    list[str] | None, Option("--flash", metavar="BYTES", help="A budget to compare at. Repeat it for more.")
]
Validation = Annotated[
    Path | None,
    Option("--validation", metavar="FILE", help="Judge models on these rows, not on held-out ones."),
]
OtherLayout = Annotated[
    Layout | None, Option("--layout", help="How the rules are laid out.", show_default="as trained for")
]
OtherTarget = Annotated[
    Target | None, Option("--target", help="What to run the code on.", show_default="as trained for")
]


@dataclass(frozen=True)
class TrainingData:
    """What to train on."""

    data: DataFiles
    label: Annotated[
        str | None, Option(metavar="COL", help="The column of classes.", show_default="the last")
    ] = None
    drop: Annotated[list[str] | None, Option(metavar="COL", help="A column to leave out.")] = None
    keep: Annotated[list[str] | None, Option(metavar="COL", help="Use a column that looks like an id.")] = (
        None
    )
    categorical: Annotated[
        list[str] | None, Option(metavar="COL", help="A column whose numbers are names.")
    ] = None
    group: GroupColumn = None
    window: Annotated[
        int | None, Option(metavar="N", help="The rows are raw samples: classify windows of N.")
    ] = None
    step: Annotated[
        int | None, Option(metavar="M", help="Samples from one window to the next.", show_default="N")
    ] = None
    like: Annotated[
        Path | None,
        Option(metavar="OLD.json", help="Keep this model's inputs and classes, to fit its firmware."),
    ] = None
    skip_bad_rows: SkipBadRows = False


@dataclass(frozen=True)
class DataForModel:
    """What to run a model on."""

    data: DataFiles
    label: LabelColumn = None
    group: GroupColumn = None
    skip_bad_rows: SkipBadRows = False


@dataclass(frozen=True)
class Settings:
    """How to train."""

    layout: Annotated[
        Layout | None, Option(help="How the rules are laid out.", show_default="masks; lists with --flash")
    ] = None
    target: Annotated[Target, Option(help="The chip that the model is for.")] = Options.target
    alpha: Annotated[float, Option(help="The largest p that a rule may have.")] = Options.alpha
    decide: Annotated[Decision, Option(help="How SigDirect's rules decide.")] = Options.decide
    prune: Annotated[Pruning, Option(help="How SigDirect chooses among its rules.")] = Options.prune
    top: Annotated[int, Option(help="How many of a class's best rules CMR averages.")] = Options.top
    min_support: Annotated[float, Option(help="CMR's least support, from 0 to 1.")] = Options.min_support
    min_confidence: Annotated[float, Option(help="At which a CMR rule stops growing.")] = (
        Options.min_confidence
    )
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="W", help="'balanced', or CLASS=WEIGHT for each class that is not 1."),
    ] = None
    jobs: Annotated[int, Option(help="How many cores to use; -1 is all.")] = Options.jobs
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Share the work on a Dask cluster.")] = (
        None
    )

    def options(self, learner: Learner = "auto", flash: str | None = None) -> Options:
        parsed: dict[str, Any] = vars(self) | {"class_weight": _parse_class_weight(self.class_weight)}
        return Options(**parsed, learner=learner, flash=parse_flash(flash))


def _parse_class_weight(given: list[str] | None) -> str | dict[str, float] | None:
    if not given or given == ["balanced"]:
        return "balanced" if given else None
    try:
        return {name: float(weight) for name, weight in (each.rsplit("=", 1) for each in given)}
    except ValueError:
        raise InputError("--class-weight takes 'balanced', or CLASS=WEIGHT once for each class.") from None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a dataclass parameter as a parameter of its own."""
    parameters = signature(command).parameters.values()
    groups: dict[str, Any] = {
        each.name: each.annotation for each in parameters if is_dataclass(each.annotation)
    }

    @wraps(command)
    def flat(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in signature(group).parameters})
        command(**given)

    spread = [
        field.replace(kind=Parameter.KEYWORD_ONLY)
        for each in parameters
        for field in (signature(each.annotation).parameters.values() if each.name in groups else [each])
    ]
    vars(flat)["__signature__"] = Signature(spread)
    flat.__annotations__ = {each.name: each.annotation for each in spread}
    return flat
