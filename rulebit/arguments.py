"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulebit_trainer.model import Layout, Target

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from `rulebit train`.")]
DataFiles = Annotated[list[Path], Argument(metavar="DATA", help="One table or more; - is standard input.")]
LabelColumn = Annotated[
    str | None, Option("--label", metavar="COL", help="The column of classes.", show_default="as in training")
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave out broken rows instead of stopping.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Name = Annotated[str, Option("--name", help="Names the generated files and prefixes the C functions.")]
OtherLayout = Annotated[
    Layout | None, Option("--layout", help="How the rules are laid out.", show_default="as trained for")
]
OtherTarget = Annotated[
    Target | None, Option("--target", help="What to run the code on.", show_default="as trained for")
]
