"""Reading a table for a trained model."""

import numpy as np
import pytest

from rulebit_trainer.columns import readings_of
from rulebit_trainer.errors import InputError
from rulebit_trainer.labels import UNKNOWN, find_names
from rulebit_trainer.model import Input
from rulebit_trainer.tables import read_for
from small_table import BODY, CLEAN, HEADER, INPUTS, ROWS, VALUES, each_line, values


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "".join(row.rpartition(",")[0] + "\n" for row in ROWS),
        each_line(lambda line: ",".join(["junk", *reversed(line.split(","))])),
        CLEAN.replace(",ok", ","),
        CLEAN.upper().replace("ECO", "eco").replace("FAST", "fast"),
    ],
)
def test_prediction_finds_the_inputs(save, text):
    table = read_for(INPUTS, save(text), label="state", need_labels=False)
    assert (list(table.frame), values(table), table.labels) == (["temp", "rpm", "mode"], VALUES, None)


@pytest.mark.parametrize("text", ["1.5,2,eco\n", "1.5,2,eco,ok\n", "temp,rpm,mode\n1.5,2,eco\n"])
def test_prediction_of_one_row(save, text):
    assert values(read_for(INPUTS, save(text), label="state", need_labels=False)) == [[1.5], [2], ["eco"]]


@pytest.mark.parametrize("text", ["a,1,7.5,2\nb,2,8.5,3\n", "1,7.5,2\n2,8.5,3\n"])
def test_prediction_keeps_the_layout_of_headerless_training(save, text):
    inputs = [Input("column3", "float"), Input("column4", "integer")]
    assert values(read_for(inputs, save(text), label="column1", need_labels=False)) == [[7.5, 8.5], [2, 3]]


def test_a_gap_in_a_table_of_one_column_is_a_row(save):
    table = read_for(INPUTS[:1], save('temp\n""\n1.5\n""\n2\n\n'), label=None, need_labels=False)
    assert values(table) == [[None, 1.5, None, 2]]


def test_prediction_types_cells_as_the_model_does(save):
    inputs = [Input("code", "category", categories=("007", "2", "NA", "True"))]
    table = read_for(inputs, save("code\n007\n2.0\nNA\nTRUE\n7\n?\n"), label=None, need_labels=False)
    np.testing.assert_array_equal(readings_of(inputs, table.frame)[:, 0], [0, 1, 2, 3, np.nan, np.nan])


def test_a_file_without_a_header_keeps_its_categories_as_written(save):
    inputs = [Input("x", "float"), Input("code", "category", categories=("007", "7"))]
    table = read_for(inputs, save("1.5,007,01\n2.5,7,1\n"), label="y", need_labels=True, classes=("01", "1"))
    assert (values(table), table.labels.tolist()) == ([[1.5, 2.5], ["007", "7"]], ["01", "1"])


@pytest.mark.parametrize(
    ("names", "value", "index"),
    [
        (["1.1", "1.10"], "1.10", 1),
        (["1.1", "1.10"], "1.100", UNKNOWN),
        (["a", "007"], 7, 1),
        (["a", "007"], "7", UNKNOWN),
        (["07", "007"], 7, UNKNOWN),
        (["False", "True"], 1, 1),
        (["False", "True"], "0", 0),
        (["0", "1"], True, 1),
        (["eco", "0.5"], "0,50", 1),
        (["eco", "fast"], " fast", 1),
        (["eco", "fast"], "FAST", UNKNOWN),
        ([2**53, 2**53 + 1], f"{2**53 + 1}.0", 1),
    ],
)
def test_a_value_finds_the_only_name_that_means_the_same(names, value, index):
    assert find_names(names, [value]) == [index]


@pytest.mark.parametrize(
    ("classes", "written", "labels"),
    [
        ((False, True), ["TRUE", "0"], [True, False]),
        ((0.5, 1.0), ["0.50", "1"], [0.5, 1.0]),
        (("1", "x"), ["1", "1.0"], ["1", "1"]),
        ((1, 2), ["2.0", "3", "new"], [2, 3, "new"]),
    ],
)
def test_labels_take_the_type_of_the_classes(save, classes, written, labels):
    paths = save("temp,y\n" + "".join(f"1.5,{label}\n" for label in written))
    found = read_for(INPUTS[:1], paths, label="y", need_labels=True, classes=classes).labels.tolist()
    assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tmp,mode,state\n1,eco,ok\n", "no column 'temp', 'rpm'. Did you mean 'tmp'"),
        ("temp,rpm,mode\n1,2,eco\n", "no column 'state'"),
        ("temp\n1,5\n2,5\n", "decimal commas"),
        ("1,2\n3,4\n", "has 2 columns"),
        (HEADER + "hot,2,eco,ok\n", "line 2: column 'temp' holds 'hot'"),
    ],
)
def test_prediction_failures(save, text, message):
    with pytest.raises(InputError, match=message):
        read_for(INPUTS, save(text), label="state", need_labels=True)
