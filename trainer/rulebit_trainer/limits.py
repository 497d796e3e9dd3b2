"""The most that rulebit takes. docs/limits.md gives the same numbers."""

MAX_ROWS = 50_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 1_000_000_000  # rows x columns
MAX_CLASSES = 1_000
MAX_CATEGORIES = 32_767  # of one column: a category's index is an int16
MAX_RULES = 200_000
MAX_MODEL_BYTES = 256 << 20
