"""What goes into the search of a class, and what comes out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Bitsets, Itemsets
from ..fisher import Table
from ..options import Pruning
from .lattice import Floats, Indices


@dataclass(frozen=True)
class Problem:
    """What the searches of all classes share."""

    bitsets: Bitsets
    inputs: NDArray[np.int32]  # each item's input
    item_counts: NDArray[np.intp]  # items x classes
    class_counts: NDArray[np.intp]
    table: Table
    alpha: float
    prune: Pruning | None
    work: int  # for each class
    work_once_cut: int
    threads_a_class: int


class Found(NamedTuple):
    """Rules of one class and one length."""

    label: int
    items: Itemsets
    correct: Indices
    wrong: Indices
    log_p: Floats
    chosen_by: NDArray[np.intp]
