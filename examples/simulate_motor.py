"""Writes motor.csv, a simulated log of an accelerometer on a motor. No real motor was measured."""

from pathlib import Path

import numpy as np
import pandas as pd

RATE_HZ, SAMPLES, RECORDINGS = 400, 400, 24
STATES = ("stopped", "running", "unbalanced", "rattling")


def record(number: int, random: np.random.Generator) -> pd.DataFrame:
    """Raw counts of a sensor that reads 1,024 for 1 g, mounted at a slightly different angle each time."""
    state = STATES[number % len(STATES)]
    turn = 2 * np.pi * random.uniform(20, 28) * np.arange(SAMPLES) / RATE_HZ + random.uniform(0, 2 * np.pi)
    sway = {"stopped": 0, "unbalanced": 140}.get(state, 45) * random.uniform(0.8, 1.2)
    knocks = (state == "rattling") * (random.random(SAMPLES) < 0.12) * random.normal(0, 160, SAMPLES)
    tilt = random.normal(0, 40, 3)
    axes = {"x": sway * np.sin(turn), "y": sway * np.cos(turn) + knocks / 2, "z": 1024 + knocks}
    noisy = {
        axis: signal + lean + random.normal(0, 12, SAMPLES)
        for (axis, signal), lean in zip(axes.items(), tilt, strict=True)
    }
    counts = {axis: signal.round().astype(int) for axis, signal in noisy.items()}
    return pd.DataFrame({"recording": number + 1, **counts, "state": state})


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    log = pd.concat(record(number, generator) for number in range(RECORDINGS))
    log.to_csv(Path(__file__).with_name("motor.csv"), index=False)
