"""How raw samples become a model's inputs, defined in integers so that every device agrees."""

from dataclasses import dataclass
from typing import Literal

MIN_SIZE = 4
MAX_SIZE = 8192  # a window's sum of 16-bit differences then stays below 2^30
MAX_STEP = 2**15 - 1
MAX_SHIFT = 16

FeatureKind = Literal["mean", "min", "max", "range", "deviation", "difference", "crossings", "slope"]


@dataclass(frozen=True)
class Feature:
    """One input: `clamp((total >> shift) - offset)`, where the shift rounds down.

    Over the window's codes s[0] to s[N - 1] of one channel, with m = floor(sum(s) / N), the total is:

    mean:       sum(s)
    min, max:   as they say; range is max - min
    deviation:  sum(|s[i] - m|)
    difference: cut s into N // block blocks from its start; the sum of |a block's sum - the previous one's|
    crossings:  the number of i for which (s[i] > m) != (s[i - 1] > m)
    slope:      the sum of the last N // 2 codes, less that of the first N // 2
    """

    channel: int
    kind: FeatureKind
    block: int = 1  # above 1, a `difference` is a frequency band
    shift: int = 0
    offset: int = 0
