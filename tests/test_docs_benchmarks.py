"""The manual's benchmark commands parse as written, and run on a little of the public data."""

import argparse
import re
import shutil
import sys
from importlib import import_module

import pandas as pd
import pytest
from joblib import parallel_config

import manual
import needs

COMMANDS = sorted(
    {
        " ".join(words[1:]).removeprefix("benchmarks/")
        for page in manual.PAGES
        for words in manual.all_commands(page)
        if " ".join(words).startswith("python benchmarks/")
    }
)
# What makes each short, and something that it prints at its end. Other tests run the other scripts.
CUT_DOWN = {
    "agreement.py": ("--models 1 --cases 20", "disagree with the desktop: 0"),
    "claims.py": ("--sets iris zoo --folds 1", "s3_coverage"),
    "image_scorer.py": ("", "ATmega328P"),
    "paper.py": ("--sets iris --folds 1", "Fold 1, wall time"),
    "sensor_logs.py": ("", "% of all windows"),
    "sizes.py": ("--models 4 --scorer masks", "to spare"),
    "uno.py": ("", "rulebit --flash 2k, branches"),
}


class Parsed(Exception):
    pass


@pytest.fixture
def start(monkeypatch):
    monkeypatch.syspath_prepend(needs.ROOT / "benchmarks")

    def start(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        return import_module(script.removesuffix(".py"))

    return start


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    shutil.copytree(needs.data("paper"), folder / "paper")
    cuts = {
        "sensors/pendigits": lambda rows: rows[rows.iloc[:, -1] < 2][:60],
        "sensors/ai4i2020": lambda rows: rows.groupby(rows.columns[-1]).head(20),
        "streams": lambda rows: rows.groupby("recording").head(200)[["recording", rows.columns[-2], "label"]],
    }
    for name, cut in cuts.items():
        (folder / name).mkdir(parents=True)
        for file in needs.data(name).glob("accel_exercise.csv" if name == "streams" else "*.csv"):
            cut(pd.read_csv(file)).to_csv(folder / name / file.name, index=False)
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_s_options_are_real_and_some_test_runs_its_script(command, start, monkeypatch):
    def stop_once_parsed(parser):
        _, unknown = parser.parse_known_args()
        assert not unknown
        raise Parsed

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", stop_once_parsed)
    script, *arguments = command.split()
    with pytest.raises(Parsed):
        start(script, *arguments).main()
    others = [path for path in (needs.ROOT / "tests").glob("test_*.py") if not path.samefile(__file__)]
    run_by_name = re.compile(rf"run\(\s*\"{script.removesuffix('.py')}\"")
    is_run = any(run_by_name.search(path.read_text(encoding="utf-8")) for path in others)
    assert script in CUT_DOWN or is_run, f"no test runs {script}: add it to CUT_DOWN"


@pytest.mark.parametrize("command", [command for command in COMMANDS if command.split()[0] in CUT_DOWN])
def test_a_command_runs_cut_down(command, data, start, monkeypatch, tmp_path, capsys):
    for tool in ("avr-gcc", "arm-none-eabi-gcc", "micropython"):
        needs.tool(tool)
    script, *arguments = command.split()
    shorter, ending = CUT_DOWN[script]
    module = start(script, *(data if word == "DATA" else word for word in arguments), *shorter.split())
    if script == "sizes.py":
        monkeypatch.setattr(module, "PRICES_FILE", tmp_path / "prices.json")
        shutil.copy(import_module("rulebit_codegen.sizes").PRICES_FILE, module.PRICES_FILE)
        monkeypatch.setattr(module, "COMPILERS", {"atmega328p": module.COMPILERS["atmega328p"]})
    if script == "sensor_logs.py":
        monkeypatch.setattr(module, "FOLDS", 2)
        monkeypatch.setattr(module, "SEEDS", 1)
    with parallel_config("threading"):
        assert not module.main()
    assert ending in capsys.readouterr().out
