"""`rulebit report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.files import write_files
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Model

from . import printing
from .arguments import AsJson, DataForModel, ModelFile, with_groups
from .console import working
from .overwriting import check_apart
from .printing import Result

if TYPE_CHECKING:
    from rulebit_trainer.rows import Data, Rows


@with_groups
def report(
    model: ModelFile,
    source: DataForModel,
    output: Annotated[Path, Option("-o", "--output", help="The HTML file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write one HTML page on the model's accuracy, rules, inputs and cost."""
    with working():
        from rulebit_trainer.model_file import load_model
        from rulebit_trainer.rows import code_rows

        from .report import are_training_rows, render
        from .sources import for_model

        check_apart(output, [model, *source.data])
        loaded = load_model(model)
        data = for_model(source, loaded, need_labels=True).data
        rows = code_rows(loaded, data)
        assert rows.labels is not None
        emulation = _emulation(loaded, data, rows)
        seen = are_training_rows(loaded, rows.codes, rows.labels)
        write_files({output: render(loaded, rows.codes, rows.labels, emulation, seen)})
        failures = emulation["failures"] if emulation else []
        for failure in failures:
            notes.warning(failure)
    (printing.as_json if as_json else printing.files)({"files": [str(output)], "failures": failures})
    if failures:
        raise Exit(1)


def _emulation(model: Model, data: "Data", rows: "Rows") -> Result | None:
    from . import workflows

    try:
        return workflows.emulate_rows(model, data, rows, model.target, model.layout)
    except (InputError, DeviceError) as error:
        notes.warning(f"The report gives only a bound on the size. {error}")
        return None
