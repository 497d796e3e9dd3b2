"""Users' data files as typed tables.

`files` opens each file as a `Sheet` of raw columns, `cells` gives the columns their types, and
`training` and `prediction` choose the columns that make the `Table`.
"""

from .prediction import read_for
from .table import Table
from .training import read_training

__all__ = ["Table", "read_for", "read_training"]
