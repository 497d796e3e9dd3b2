"""The most that rulebit takes. docs/limits.md gives the same numbers."""

from .errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 1_000_000_000  # rows x columns
MAX_CLASSES = 1_000
MAX_CATEGORIES = 32_767  # of one column: a category's index is an int16
MAX_RULES = 200_000
MAX_MODEL_BYTES = 256 << 20


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large. `rows` may be only those seen so far."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. Give fewer, "
            "and check that each example is a row."
        )
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more rows than the limit of {MAX_ROWS:,}. Give a part of them.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has more cells than the limit of {MAX_CELLS:,}. "
            f"With {columns:,} columns, give at most {MAX_CELLS // columns:,} rows."
        )


def check_categories(name: str, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {count:,} categories, over the limit of {MAX_CATEGORIES:,}. "
            "Drop it, or merge its rare values."
        )


def check_classes(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"The label has {count:,} different values, over the limit of {MAX_CLASSES:,} classes. "
            "If it is a measurement or an id, name another column as the label."
        )
