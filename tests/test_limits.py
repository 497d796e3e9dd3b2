"""Tables past a limit are refused before the slow work, and Ctrl-C stops reading."""

import re
import signal

import numpy as np
import pandas as pd
import pytest

from needs import ROOT
from rulebit import RuleClassifier
from rulebit_trainer import columns, limits
from rulebit_trainer.errors import InputError
from rulebit_trainer.tables import parser, read_training

TABLE = pd.DataFrame({"a": np.arange(60) % 7, "b": [f"v{n % 5}" for n in range(60)], "y": np.arange(60) % 4})
SIZES = {"MAX_ROWS": 60, "MAX_COLUMNS": 3, "MAX_CELLS": 180}
KINDS = {"MAX_CLASSES": 4, "MAX_CATEGORIES": 5}


def test_the_manual_gives_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([A-Za-z ]+) \| ([\d,]+) \|", page, re.MULTILINE)
    stated = {f"MAX_{name.upper().replace(' ', '_')}": int(value.replace(",", "")) for name, value in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
@pytest.mark.parametrize(("limit", "size"), (SIZES | KINDS).items())
def test_a_file_may_reach_a_limit_but_not_pass_it(tmp_path, monkeypatch, name, limit, size):
    if name == "t.parquet":
        pytest.importorskip("pyarrow")
    (TABLE.to_parquet if name == "t.parquet" else TABLE.to_csv)(tmp_path / name, index=False)
    monkeypatch.setattr(limits, limit, size)
    assert len(read_training([tmp_path / name]).frame) == len(TABLE)
    monkeypatch.setattr(limits, limit, size - 1)
    if name == "t.csv" and limit in SIZES:
        monkeypatch.delattr(parser.Parser, "read")
    with pytest.raises(InputError, match=f"the limit of {size - 1}"):
        read_training([tmp_path / name])


def test_several_files_count_as_one_table(tmp_path, monkeypatch):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="more rows than the limit"):
        read_training([tmp_path / "t.csv"] * 2)


@pytest.mark.parametrize(("limit", "size"), (SIZES | KINDS).items())
def test_python_refuses_before_it_scales_a_column(monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size - 1)
    monkeypatch.delattr(columns, "fit_number")
    with pytest.raises(InputError, match=f"the limit of {size - 1}"):
        RuleClassifier().fit(TABLE, TABLE.y)


def test_the_features_of_windows_count_as_cells(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 200)
    with pytest.raises(InputError, match="features has more cells"):
        RuleClassifier(window=8, step=1).fit(TABLE[["a"]], TABLE.y)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_is_never_taken_for_a_fault_of_the_file(tmp_path, monkeypatch):
    monkeypatch.delattr(parser.Parser, "add_records")  # which a block that seems faulty goes to
    (tmp_path / "t.csv").write_bytes(b"a,b,y\n" + b"1.5,2.25,ok\n3.5,4.25,worn\n" * 400_000)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for seconds in np.linspace(0.01, 0.05, 6):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)
                read_training([tmp_path / "t.csv"])
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
