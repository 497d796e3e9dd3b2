"""Files as people save them give the same table as a clean one."""

import gzip
import io
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import needs
from rulebit_trainer.errors import InputError
from rulebit_trainer.tables import parser, read_for, read_training
from small_table import (
    ARFF,
    BODY,
    CLEAN,
    HEADER,
    INPUTS,
    LABELS,
    ROWS,
    VALUES,
    each_line,
    exported,
    values,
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
    "lines between rows": CLEAN.replace("\n", "\r\r\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "arff": ARFF,
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(save, form, blocks):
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


def test_total_is_a_value_where_other_rows_have_it(save, blocks):
    table = read_training(save("kind,x,y\nTotal,1,a\npart,2,b\npart,3,b\nTotal,4,a\n"))
    assert values(table) == [["Total", "part", "part", "Total"], [1, 2, 3, 4]]


@pytest.mark.parametrize("text", ['1,"a, b",x\n2,c,y\n', "  1   a x\n 22   b y\n", "1,a,x\n\n2,b,y\n"])
def test_common_forms_need_no_sifting_row_by_row(save, monkeypatch, text):
    monkeypatch.delattr(parser.Parser, "add_records")
    assert len(read_training(save(text * 3)).frame) == 6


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
