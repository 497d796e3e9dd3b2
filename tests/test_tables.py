import gzip
import io
import logging
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import needs
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import Input
from rulebit_trainer.tables import read_for, read_training

CLEAN = (
    "temp,rpm,mode,state\n"
    "20.5,1200,eco,ok\n-3.25,900,fast,worn out\n,1500,eco,ok\n7.125,30,,worn out\n8.5,41,fast,ok\n"
)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
INPUTS = (
    Input("temp", "float"),
    Input("rpm", "integer"),
    Input("mode", "category", categories=("eco", "fast")),
)
VALUES = [
    [20.5, -3.25, None, 7.125, 8.5],
    [1200, 900, 1500, 30, 41],
    ["eco", "fast", "eco", None, "fast"],
]
LABELS = ["ok", "worn out", "ok", "worn out", "ok"]


@pytest.fixture
def save(tmp_path, caplog):
    caplog.set_level(logging.INFO, "rulebit.notes")

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [path]

    return save


def values(table):
    return [[None if pd.isna(cell) else cell for cell in column] for _, column in table.frame.items()]


def csv_of(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def exported(method, **options):
    stream = io.BytesIO()
    getattr(pd.read_csv(io.StringIO(CLEAN)), method)(stream, **options)
    return stream.getvalue()


ARFF = (
    "% a pump\n@relation pump\n@attribute 'temp' real\n@attribute rpm integer\n@attribute mode string\n"
    "@attribute state {ok,'worn out'}\n@data\n20.5,1200,eco,ok\n% a comment\n-3.25,900,fast,'worn out'\n"
    "?,1500,eco,ok\n7.125,30,?,'worn out'\n8.5,41,fast,ok\n"
)
SAME_TABLE = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("\n,", "\n?,")
    .replace(",,", ",?,")
    .replace("worn out", '"worn out"')
    .replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1500", '"1,500"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "padded": each_line(lambda line: " " + line.replace(",", " , ") + " "),
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator on rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator on header": HEADER.replace("\n", ",\n") + BODY,
    "title": "Pump 3, north hall\n\n" + CLEAN,
    "padded details": "Pump 3,,,\nRate,100,,\n,,,\n" + CLEAN,
    "group names": "Sensors,,Setting,Outcome\n" + CLEAN,
    "units": HEADER + "°C,1/min,,\n" + BODY,
    "dashes": HEADER + "-,-,,\n" + BODY,
    "totals": CLEAN + "Total,3671,,\n",
    "numpy header": "# " + CLEAN,
    "empty rows": HEADER + "\n" + ROWS[0] + ",,,\n  \n" + "".join(ROWS[1:]) + ",,,\n\n",
    "restart": HEADER + ROWS[0] + "Second day,,,\n" + HEADER + "".join(ROWS[1:]),
    "comment": HEADER + ROWS[0] + "# recalibrated\n" + "".join(ROWS[1:]),
    "gap marks": CLEAN.replace("\n,", "\nNA,").replace(",,", ",?,"),
    "nuls at the end": CLEAN + "\0" * 40,
    "row names": HEADER + "".join(f'"{number}",{row}' for number, row in enumerate(ROWS, 1)),
    "pandas index": exported("to_csv"),
    "gzip": gzip.compress(CLEAN.encode()),
    "arff": ARFF,
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(save, form):
    paths = save(SAME_TABLE[form])
    for table in read_training(paths), read_for(INPUTS, paths, label="state", need_labels=True):
        assert list(table.frame) == ["temp", "rpm", "mode"]
        assert (values(table), table.labels.tolist(), table.label_name) == (VALUES, LABELS, "state")
        assert table.frame["mode"].dtype == "category"


@pytest.mark.parametrize(("package", "method"), [("openpyxl", "to_excel"), ("pyarrow", "to_parquet")])
def test_binary_formats(save, monkeypatch, package, method):
    pytest.importorskip(package)
    content = exported(method, index=False)
    table = read_training(save(content))
    assert (values(table), table.labels.tolist()) == (VALUES, LABELS)
    with pytest.raises(InputError, match="is no readable"):
        read_training(save(content[:200]))
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"pip install {package}"):
        read_training(save(content))


@pytest.mark.parametrize("text", [BODY, "Pump 3\n" + BODY, BODY.replace(",", ";").replace(".", ",")])
def test_no_header(save, text):
    table = read_training(save(text))
    assert (list(table.frame), table.label_name) == (["column1", "column2", "column3"], "column4")
    assert (values(table), table.labels.tolist()) == (VALUES, LABELS)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("colour,shape,kind\nred,round,a\nred,flat,b\nblue,flat,a\n", ["colour", "shape"], 3),
        ("red,round,a\nred,flat,b\nblue,flat,a\n", ["column1", "column2"], 3),
        ("green,oval,a\nred,round,a\nred,flat,b\nblue,flat,a\n", ["column1", "column2"], 4),
        ("410,435,460,label\n5,2,9,a\n3,7,1,b\n", ["410", "435", "460"], 2),
        ("410,435,460,fruit\n5,2,9,0\n3,7,1,1\n4,4,4,1\n", ["410", "435", "460"], 3),
        ("0,1,2\n5.5,2.1,0\n3.5,7.1,1\n", ["0", "1"], 2),
        ("0,1,2\n1,0,2\n2,1,0\n1,1,1\n", ["column1", "column2"], 4),
        ("s,m,g\n5,2,0\n3,7,1\n", ["s", "m"], 2),
        ("1.5,,,a\n2.5,3,4,b\n3.5,1,2,a\n", ["column1", "column2", "column3"], 3),
        (",,,a\n2.5,3,4,b\n3.5,1,2,a\n", ["column1", "column2", "column3"], 3),
    ],
)
def test_the_header_is_told_from_data(save, text, names, rows):
    table = read_training(save(text))
    assert (list(table.frame), len(table.frame)) == (names, rows)


def test_standard_input_and_several_files(save, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((HEADER + ROWS[0]).encode())))
    reordered = save("State;mode;rpm;Temp\nworn out;fast;900;-3,25\nok;eco;1500;\n")
    table = read_training([Path("-"), *reordered, *save("".join(ROWS[3:]), "more.csv")])
    assert (values(table), table.labels.tolist()) == (VALUES, LABELS)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("284.3-9.4,5,eco,ok", r"column 'temp' holds '284.3-9.4'"),
        ("1.5,ovf,eco,ok", r"column 'rpm' holds 'ovf'"),
        ("1.5,1\x002,eco,ok", r"column 'rpm' holds"),
        ("1.5,5", r"2 fields where the table has 4; the row ends before column 'mode'"),
        ("1.5,5,eco,ok2.5,6,eco,ok", r"7 fields .* after column 'state'"),
        ("1.5,5,eco,", r"column 'state' has no label"),
    ],
)
@pytest.mark.parametrize("before", [0, 2, 5, 300])
def test_a_bad_row_is_named_or_skipped(save, caplog, row, message, before):
    rows = ROWS * 60
    paths = save(HEADER + "\n" + "".join(rows[:before]) + row + "\n" + "".join(rows[before:]))
    with pytest.raises(InputError, match=rf"line {before + 3}: {message}.*--skip-bad-rows"):
        read_training(paths)
    table = read_training(paths, skip_bad_rows=True)
    assert (values(table), table.labels.tolist()) == ([column * 60 for column in VALUES], LABELS * 60)
    assert f"line {before + 3}" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no rows"),
        (HEADER, {"label": "state"}, "no rows"),
        ("x,z,y\n1,2\n3,4\n", {}, "line 2: 2 fields"),
        ("a\n1\n2\n", {}, "at least one input"),
        (CLEAN, {"label": "stat"}, "no column 'stat'. Did you mean 'state'"),
        (CLEAN, {"drop": ["rpn"]}, "Did you mean 'rpm'"),
        (CLEAN, {"label": "state", "drop": ["state"]}, "is the label"),
        (BODY, {"label": "state"}, "no header"),
        (CLEAN.replace("rpm", "temp"), {}, "several columns named 'temp'"),
        (CLEAN.replace(",state", ""), {}, "3 names, but the rows have 4 fields"),
        (CLEAN.replace("worn out", '"worn out', 1), {}, "line 3: a quote is not closed"),
        (CLEAN.replace("temp", "°C").encode("latin-1"), {}, "not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "damaged gzip"),
        ('x,y\n"1,200",a\n"3,400",b\n', {}, "line 2: '1,200' .* decimal comma or a thousands"),
        ("x;y\n2.174;a\n950;b\n14.084;b\n", {}, "line 2: '2.174' .* decimal point or a thousands"),
        ("x,y\n1.5 V,a\n2.5 V,b\n", {}, "line 2: column 'x' holds '1.5 V'"),
        ('x,note,y\n1,"two\nlines",a\n2,b,b\n3x,c,a\n4,c,a\n', {}, "line 5: column 'x'"),
        ("x,y\n1,0\n2,NA\n3,1\n", {}, "line 3: column 'y' has no label\\. "),
        ("x,y,notes\n1,a,new\n2,b,\n3,a,\n4,b,\n", {}, "'notes' has no label, .* name it with --label"),
        ("x,y\n" + "5,0\n7,1\n" * 15 + "6,1x\n", {}, "line 32: column 'y' holds '1x'"),
        (ARFF.replace("900", "9x0"), {}, "line 10: column 'rpm'"),
    ],
)
def test_failures_name_their_cause(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_training(save(content), **options)


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_training([tmp_path / "absent.csv"])
    with pytest.raises(InputError, match="is a folder"):
        read_training([tmp_path])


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
    assert values(table) == [["007", "2", "NA", "True", "7", None]]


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


@pytest.mark.parametrize(
    ("name", "label", "shape"),
    [
        ("datatraining.txt", "Occupancy", (8143, 5)),
        ("datatest2.txt", "Occupancy", (9752, 5)),
        ("ai4i2020.csv", "Machine failure", (2000, 11)),
        ("Dry_Bean_semicolon_decimal_comma.csv", "Class", (2500, 16)),
        ("Dry_Bean_Dataset.xlsx", "Class", (13611, 16)),
        ("EEG Eye State.arff", "eyeDetection", (2000, 14)),
        ("wifi_localization.txt", None, (2000, 7)),
        ("adult-train.csv", None, (2000, 14)),
        ("wall_robot_4.csv", "label", (5456, 4)),
    ],
)
def test_published_files(caplog, name, label, shape):
    table = read_training([needs.data(f"as_found/{name}")], label=label)
    assert table.frame.shape == shape
    assert sum(table.frame.dtypes == "category") == {"ai4i2020.csv": 1, "adult-train.csv": 8}.get(name, 0)
    assert ("--drop TWF --drop HDF --drop PWF --drop OSF --drop RNF" in caplog.text) == name.startswith(
        "ai4i"
    )


def test_a_published_file_with_a_broken_row():
    paths = [needs.data("as_found/Algerian_forest_fires_dataset_UPDATE.csv")]
    with pytest.raises(InputError, match="line 171: column 'DC'"):
        read_training(paths, label="Classes")
    table = read_training(paths, label="Classes", skip_bad_rows=True)
    assert (table.frame.shape, Counter(table.labels.tolist())) == ((243, 13), {"fire": 137, "not fire": 106})


def test_reading_loads_no_heavy_library():
    code = "import sys, rulebit_trainer.tables; print({'numba', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
