"""Watches a pump with the model that `rulebit flash --name pump` put on the board."""
# mypy: disable-error-code="import-not-found"

from array import array

import pump

LEAST_MARGIN = 1  # a lead below this is a tie, or no rule fired


def read_sensors() -> list:
    """Stands in for your sensors. Each row is in the order of the training table's columns."""
    normal = pump.CATEGORIES[0].index("normal")
    return [
        # mode, rpm, flow_l_min, inlet_kpa, vibration_mm_s, bearing_c
        (normal, 2891, 41.9, 87.4, 1.41, 44.9),
        (normal, 2972, 27.8, 85.9, 1.86, 56.9),
    ]


x = array("h", [0] * pump.N_INPUTS)
margin = [0]
for readings in read_sensors():
    pump.encode(readings, x)
    state = pump.classify(x, margin)
    print(pump.class_name(state) if margin[0] >= LEAST_MARGIN else "unsure")
