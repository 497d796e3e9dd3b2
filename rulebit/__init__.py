"""Train readable if-then rules on a workstation and classify with them on a microcontroller."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimator import RuleClassifier, load

__all__ = ["RuleClassifier", "load"]


def __getattr__(name: str) -> Any:
    # Imported on first use: scikit-learn and numba would slow every command's start.
    if name in __all__:
        from . import estimator

        return getattr(estimator, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
