"""Users' data files as typed tables.

`files` opens each file as a `Sheet` of raw columns. For text, `header` finds where the table starts, and
`parser` gathers its rows: whole blocks that are `regular`, and what `records` sifts from the others.
`cells` gives the columns their types, and `training` and `prediction` choose those that make the `Table`.
"""

from .prediction import read_for
from .table import Table
from .training import read_training

__all__ = ["Table", "read_for", "read_training"]
