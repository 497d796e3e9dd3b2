"""The tables that `encode` reads."""

from rulebit_trainer.model import Model
from rulebit_trainer.wording import quoted

from .tables import Table, by_name, labelled_table

CODING_TABLES = ("fills", "exponents", "offsets", "category_limits")


def coding_tables(model: Model) -> dict[str, Table]:
    """Only those that say something: a model of plain integers needs the fills alone."""
    inputs = model.columns
    fills = [each.fill for each in inputs]
    optional = [
        Table("exponents", "Each reading is multiplied by 2 to this power.", [e.exponent for e in inputs]),
        Table(
            "offsets", "Taken from each scaled reading, to centre it in int16.", [e.offset for e in inputs]
        ),
        Table(
            "category_limits",
            "For a category, 1 more than the number of its values; for a number, 0.",
            [len(each.categories) + 1 if each.kind == "category" else 0 for each in inputs],
        ),
    ]
    return by_name(
        labelled_table(
            "fills", "The code of a missing reading.", fills, lambda: (quoted(e.name) for e in inputs)
        ),
        *(table for table in optional if any(table.values)),
    )
