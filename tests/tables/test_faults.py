"""A faulty file gives a message that names the cause and the line."""

import gzip

import pytest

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
    values,
)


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
@pytest.mark.parametrize("before", [0, 2, 300])
def test_a_bad_row_is_named_or_skipped(save, caplog, monkeypatch, row, message, before):
    monkeypatch.setattr(parser.Parser, "block_rows", 100)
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


def test_lines_are_counted_across_blocks(save, blocks):
    text = 'x,note,y\n1,a,a\n\n2,"three\nshort\nlines",b\n3,"a, b",a\n4,c\n5,c,\n6,c,b'
    with pytest.raises(InputError, match=r"line 8: 2 fields .* Also bad: line 9\."):
        read_training(save(text))
    table = read_training(save(text), skip_bad_rows=True)
    assert values(table) == [[1, 2, 3, 6], ["a", "three\nshort\nlines", "a, b", "c"]]


def test_a_quoted_separator_does_not_hide_a_short_row(save):
    with pytest.raises(InputError, match="line 5: 2 fields"):
        read_training(save('y,x,note\na,1,"b, c"\nb,2,d\na,3,d\nb,4\n'), label="y")


def test_a_wrong_name_is_reported_before_the_rows_are_read(save, monkeypatch):
    monkeypatch.delattr(parser.Parser, "read")
    with pytest.raises(InputError, match="no column 'stat'"):
        read_training(save(CLEAN), label="stat")
    with pytest.raises(InputError, match="no column 'rpm'"):
        read_for(INPUTS, save(CLEAN.replace("rpm", "speed")), label=None, need_labels=False)
