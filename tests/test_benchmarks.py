"""The benchmarks, on a tiny made-up set. Nothing here judges a time."""

import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import command
import needs


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(needs.ROOT / "benchmarks")
    return import_module


@pytest.fixture
def run(benchmark_module, monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        benchmark_module(script).main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def data(tmp_path):
    """Two cuts give every label."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "count": random.integers(2, 4, 600),
            "volts": random.choice([1e-7, 5e-7], 600),
            "mode": random.choice(["idle", "run"], 600),
        }
    )
    table["label"] = np.where(table["count"] == 3, "fault", np.where(table.volts > 2e-7, "high", "low"))
    folder = tmp_path / "data" / "sensors" / "toy"
    folder.mkdir(parents=True)
    table[:400].to_csv(folder / "train.csv", index=False)
    table[400:].to_csv(folder / "test.csv", index=False)
    return tmp_path / "data"


def test_comparisons_run_from_data_to_chart(run, benchmark_module, monkeypatch, data, tmp_path):
    for tool in ("arm-none-eabi-gcc", "cc", "micropython"):
        needs.tool(tool)
    monkeypatch.setenv("RULEBIT_COMPILER", "gcc")
    grid = benchmark_module("emlearn_builds")
    monkeypatch.setattr(grid, "FOREST_LEAVES", {3: (8,)})
    monkeypatch.setattr(grid, "NET_WIDTHS", (4,))
    out = tmp_path / "out"

    assert "fit their budget and agree" in run("versus_emlearn", data, "-o", out)
    theirs, ours = (pd.read_csv(out / f"{side}.csv") for side in ("emlearn", "rulebit"))
    assert theirs.set_index("model").accuracy[["tree of 3 leaves", "readme forest"]].tolist() == [100, 100]
    assert ours[ours.model == "default"].budget.tolist() == [512, 1024, 2048, 4096]
    assert ours.accuracy.max() == 100
    assert "<svg" in (out / "accuracy.svg").read_text()

    monkeypatch.setattr(grid, "_link", None)  # so that building anything again would fail
    compiler = theirs.tools[0].split(", ")[1]
    reused = benchmark_module("versus_emlearn").their_builds(data, ["toy"], out, compiler)
    pd.testing.assert_frame_equal(reused, theirs)

    assert "All 1 import and answer" in run("versus_m2cgen", data, "--models", out)


def test_speed_reports_training_and_an_exact_fit(run, data):
    needs.tool("cc")
    (data / "as_found").mkdir()
    (data / "as_found" / "wall_robot_4.csv").write_bytes((data / "sensors/toy/train.csv").read_bytes())
    printed = run("speed", data, "--targets", "host")
    assert "Mean accuracy: 100.0 %" in printed
    assert "0 errors on its 400 rows" in printed


@pytest.mark.parametrize("fault", [{"flash": 513}, {"disagreements": 1}])
def test_a_faulty_build_fails_the_run(benchmark_module, fault):
    check = benchmark_module("versus_emlearn").check
    sound = benchmark_module("builds").Build("toy", "default", "lists", 512, 100, 90, budget=512)
    check(pd.DataFrame([sound, sound._replace(flash=9999, budget=None)]))
    with pytest.raises(SystemExit, match="FAILED"):
        check(pd.DataFrame([sound, sound._replace(**fault)]))


@pytest.mark.parametrize(("goal", "instructions"), [(80, 10), (90.5, 20), (90.6, 30), (99, 30)])
def test_the_fastest_accurate_build_is_picked_or_else_the_most_accurate(benchmark_module, goal, instructions):
    builds = pd.DataFrame({"instructions": [30, 10, 20], "accuracy": [95, 80, 90], "flash": 1})
    assert benchmark_module("builds").fastest(builds, goal).instructions == instructions


def test_emlearn_gets_a_cut_that_separates_neighbouring_integers(benchmark_module):
    tree = DecisionTreeClassifier().fit([[2], [3]], [0, 1])
    assert "features[0] < 3" in benchmark_module("emlearn_builds").trees_in_c(tree, "inline")


def test_scale_times_every_step_beside_the_forest(run, benchmark_module, monkeypatch):
    needs.tool("micropython")
    scale = benchmark_module("scale")

    def in_this_process(arguments, output):
        output.write_text(command.run(*arguments).stdout)
        return scale.Step(1.0, 1.0, output)

    monkeypatch.setattr(scale, "run_command", in_this_process)
    monkeypatch.setattr(scale, "apart", lambda function, *arguments: function(*arguments))
    printed = run("scale", "--shapes", "tenth", "million", "--forest", "--rows", 14)
    assert all(words in printed for words in ("emulate MicroPython", "each grows by", "of that time"))


def test_scale_measures_a_real_process_and_stops_if_it_fails(benchmark_module, tmp_path):
    run_command = benchmark_module("scale").run_command
    step = run_command(["--version"], tmp_path / "out")
    assert step.megabytes > 10 and step.output.read_text().startswith("rulebit")
    with pytest.raises(SystemExit, match="FAILED"):
        run_command(["rules", tmp_path / "absent.json"], tmp_path / "out")


def test_the_large_tables_give_other_rows_for_another_seed(benchmark_module):
    for shape in benchmark_module("large_tables").SHAPES.values():
        first, second = shape.make(120, 0), shape.make(120, 1)
        assert first.shape == second.shape and not first.equals(second)
        assert first.columns[-1] == "label" and first.label.nunique() > 1
