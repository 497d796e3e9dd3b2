"""The type that each column gets for training, and the columns that are left out."""

import shlex

import numpy as np
import pytest

from rulebit_trainer.tables import parser, read_training
from small_table import csv_of, values


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["1.0", "-1", "300"], [1, -1, 300]),
        (["1.000000000000000000e+00", "0.000000000000000000e+00"], [1, 0]),
        (["01", "1", "2"], ["01", "1", "2"]),
        (["0.50", "1"], ["0.50", "1"]),
        (["None", "NA", "EU"], ["None", "NA", "EU"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
    ],
)
@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_labels(save, written, labels, end):
    table = read_training(save(f"x,y{end}" + "".join(f"1.5,{label}{end}" for label in written)))
    assert table.labels.tolist() == labels
    assert (table.labels.dtype == np.int64) == isinstance(labels[0], int)


def test_categories_from_numbers_and_groups(save):
    text = "gear,code,version,y,take\n1,007,1.1,a,1\n2.0,7,1.10,b,1\n2,007,1.1,a,2\n,012,2,b,2\n"
    table = read_training(save(text), categorical=["gear", "code", "version"], group="take")
    assert values(table) == [["1", "2", "2", None], ["007", "7", "007", "012"], ["1.1", "1.10", "1.1", "2"]]
    assert (table.label_name, table.groups.tolist()) == ("y", [1, 1, 2, 2])


def test_floats_are_those_of_python(save):
    rng = np.random.default_rng(0)
    lower = (rng.normal(size=2000) * 10.0 ** rng.integers(-20, 20, 2000)).astype(np.float32)
    halfway = (lower.astype(float) + np.nextafter(lower, np.float32("inf"))) / 2
    texts = [f"{value:.40f}" for value in halfway] + [repr(value) for value in halfway.tolist()]
    table = read_training(save("x,y\n" + "".join(f"{text},a\n" for text in texts)))
    assert table.frame["x"].tolist() == [float(text) for text in texts]


@pytest.mark.parametrize(
    ("early", "late", "ends"),
    [
        ("1.250", ["1.000,5"] * 300, [1250, 1000.5]),
        ("007", [f"gear {number % 3}" for number in range(300)], ["007", "gear 2"]),
        ("7", ["1.5", "NA ", "2"], [7, 2]),
    ],
)
def test_late_cells_count_as_much_as_the_first(save, monkeypatch, early, late, ends):
    monkeypatch.setattr(parser.Parser, "block_rows", 100)
    table = read_training(save("x\ty\n" + "".join(f"{cell}\ta\n" for cell in [early] * 250 + late)))
    assert table.frame["x"].iloc[[0, -1]].tolist() == ends


def test_a_rare_word_among_numbers_is_kept_if_another_file_shows_categories(save):
    first = save("gear,y\n" + "1,a\n2,b\n" * 10 + "R,a\n")
    table = read_training([*first, *save("gear,y\n" + "R,a\nN,b\n" * 20, "more.csv")])
    assert values(table)[0][18:22] == ["1", "2", "R", "R"]


@pytest.mark.parametrize("slip", ["Eco", "eco.", "\uff45co"])
def test_values_that_look_alike_are_named_and_kept_apart(save, caplog, slip):
    table = read_training(save(f"mode,state\neco,ok\n{slip},OK\neco,ok\n"))
    assert (values(table), table.labels.tolist()) == ([["eco", slip, "eco"]], ["ok", "OK", "ok"])
    assert "'OK', 'ok' in column 'state' look alike" in caplog.text
    assert any(repr(slip) in message and "'mode' look alike" in message for message in caplog.messages)


STEPS = np.arange(60)
NOISE = np.random.default_rng(0).integers(1, 90, 60)
SHUFFLED = np.random.default_rng(0).permutation(60)


@pytest.mark.parametrize(
    ("name", "column", "is_kept"),
    [
        ("k", STEPS + 1, False),
        ("id", SHUFFLED + 500, False),
        ("Unnamed: 0", SHUFFLED, False),
        ("part", [f"P{number}" for number in SHUFFLED], False),
        ("time_ms", STEPS * 10 + NOISE % 3, False),
        ("logged_at", 1_700_000_000 + NOISE.cumsum(), False),
        ("when", [f"31.01.2024 10:{minute:02}" for minute in STEPS // 2], False),
        ("sample", STEPS % 20, False),
        ("t", STEPS / 100, False),
        ("sample", SHUFFLED, True),
        ("ticks", NOISE.cumsum(), True),
        ("temp", STEPS + 20, True),
        ("wear", NOISE.cumsum(), True),
        ("rise_time", NOISE.cumsum() / 10, True),
        ("T", NOISE.cumsum() / 10, True),
        ("time", NOISE, True),
        ("frequency", 1_500_000_000 + NOISE.cumsum(), True),
        ("sensor_id", NOISE % 3, True),
        ("N", SHUFFLED, True),
        ("day", STEPS % 30 + 1, True),
    ],
)
def test_bookkeeping_is_left_out_and_readings_are_not(save, caplog, name, column, is_kept):
    paths = save(csv_of(**{name: column}, x=NOISE[::-1], y=STEPS % 2))
    assert (name in read_training(paths).frame) == is_kept
    assert (f"--keep {shlex.quote(name)}" in caplog.text) != is_kept
    assert name in read_training(paths, keep=[name]).frame


def test_giveaways_are_named_and_kept(save, caplog):
    fault = STEPS % 3 == 0
    columns = {"x": NOISE, "repair cost": fault * NOISE, "it's hot": (STEPS % 6 == 0) * 1}
    assert list(read_training(save(csv_of(**columns, y=fault))).frame) == list(columns)
    assert shlex.split(caplog.messages[-1].rpartition(": ")[2]) == [
        "--drop",
        "repair cost",
        "--drop",
        "it's hot",
    ]
