"""`rulebit rules`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rulebit_trainer.files import write_files

from . import printing
from .arguments import AsJson, ModelFile
from .console import working
from .overwriting import check_apart
from .readable import ReadableRule, rules_text


def rules(
    model: ModelFile,
    output: Annotated[Path | None, Option("-o", "--output", help="Write the rules to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the rules, with their support, confidence and p, in a form that `edit` reads."""
    with working():
        from rulebit_trainer.model_file import load_model

        loaded = load_model(model)
        if output:
            check_apart(output, [model])
            write_files({output: rules_text(loaded)})
    if as_json:
        printing.as_json({"rules": [vars(ReadableRule.of(loaded, rule)) for rule in loaded.rules]})
    elif output:
        printing.files({"files": [str(output)]})
    else:
        print(rules_text(loaded), end="")
