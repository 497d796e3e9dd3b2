"""The flash that the scorer of rule images takes. It is the same for every model.

python benchmarks/image_scorer.py
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from common import show
from rulebit_codegen import write
from rulebit_device import avr
from rulebit_device.toolchain import find_toolchain
from rulebit_trainer.model import Input, Model

SCORING = ["rulebit_image_scores", "rulebit_image_decide"]
CALLS = {"scoring": SCORING, "with open": [*SCORING, "rulebit_image_open"]}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    arm = find_toolchain("cortex-m0plus", "gcc")
    with TemporaryDirectory() as folder:
        write(Model((Input("any", "integer"),), (0, 1), (1, 1), ()), Path(folder), "image")
        source = Path(folder) / "rulebit_image.c"
        for_avr = avr.compile_source(source)
        sizes = {
            title: {
                "Cortex-M0+": arm.build([source], calls).flash,
                "ATmega328P": avr.link(for_avr, calls).flash,
            }
            for title, calls in CALLS.items()
        }
    show("Bytes of flash, linked at -Os", pd.DataFrame(sizes))


if __name__ == "__main__":
    main()
