"""Writes pump.csv, a simulated table of a water pump's sensors. No real pump was measured."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1500
STATES = {"healthy": 0.55, "worn bearing": 0.17, "cavitation": 0.15, "blocked": 0.13}


def simulate(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    state = random.choice(list(STATES), rows, p=list(STATES.values()))
    worn, cavitating, blocked = (
        (state == fault) * random.uniform(0.5, 1, rows) for fault in ("worn bearing", "cavitation", "blocked")
    )
    mode = random.choice(["eco", "normal", "boost"], rows, p=[0.3, 0.5, 0.2])
    speed = np.select([mode == "eco", mode == "boost"], [0.75, 1.15], 1.0) + random.normal(0, 0.03, rows)

    def noisy(value: np.ndarray, noise: float, digits: int) -> np.ndarray:
        return np.round(value + random.normal(0, noise, rows), digits)

    return pd.DataFrame(
        {
            "mode": mode,
            "rpm": noisy(2900 * speed, 15, 0).astype(int),
            "flow_l_min": noisy(40 * speed * (1 - 0.6 * blocked - 0.2 * cavitating), 2, 1),
            "inlet_kpa": noisy(95 - 10 * speed**2 - 30 * cavitating + 6 * blocked, 6, 1),
            "vibration_mm_s": noisy(2 * speed + 2.4 * worn + 1.5 * cavitating, 0.4, 2),
            "bearing_c": noisy(38 + 12 * speed + 16 * worn + 4 * blocked, 4, 1),
            "state": state,
        }
    )


if __name__ == "__main__":
    simulate(ROWS, seed=1).to_csv(Path(__file__).with_name("pump.csv"), index=False)
