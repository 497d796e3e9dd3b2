"""The HTML report, as text and in a browser."""

import html
import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from command import PUMP, run, run_json
from hand_made import NAMES
from needs import tool
from random_models import random_model, random_readings
from rulebit import report, workflows
from rulebit.report import render
from rulebit.report.distributions import distributions, input_uses
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import MISSING, Condition, Input, Model, Rule, Trial

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --dump-dom"


@pytest.fixture(scope="module")
def pump(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "pump.json"
    run("train", PUMP, "-o", path, "--flash", 300, "--learner", "budget", "--jobs", 1)
    return path


def page_for(model, rows=200):
    codes, _ = encode_readings(model.inputs, random_readings(model, rows))
    return render(model, codes, np.resize(np.array(model.classes, object), rows), None, False)


def seen_in_browser(page, folder):
    """What report_visit.js finds as it reads and clicks."""
    script = Path(__file__).with_name("report_visit.js").read_text()
    path = folder / "report.html"
    path.write_text(page.replace("</body>", f"<script>{script}</script></body>"), encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [tool("chromium"), *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}"]
    done = subprocess.run([*command, path.as_uri()], capture_output=True, check=True, timeout=120)
    return json.loads(html.unescape(re.search('<pre id="seen">(.*)</pre>', done.stdout.decode())[1]))


def test_in_a_browser_names_stay_text_and_a_click_sorts(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_RULES_AT_A_TIME", 15)
    model = random_model(1, rules=40, cuts=40, inputs=len(NAMES), classes=len(NAMES))
    inputs = [
        replace(each, name=name, categories=tuple(NAMES[-len(each.categories) :] if each.categories else ()))
        for each, name in zip(model.inputs, NAMES, strict=True)
    ]
    rules = [
        replace(rule, covered=9000 * n, correct=90 * n, log_p=-37.0 * n) for n, rule in enumerate(model.rules)
    ]
    model = replace(model, inputs=tuple(inputs), classes=tuple(NAMES), rules=tuple(rules))
    seen = seen_in_browser(page_for(replace(model, label_name=NAMES[-3])), tmp_path)
    visible = [name.replace("a\nb", '"a\\nb"') for name in NAMES]
    assert seen["title"] == f"Rules for {NAMES[-3]}"
    assert seen["classes"] == visible
    assert sorted(seen["inputs"]) == sorted(visible)
    assert (seen["scripts"], seen["strays"], seen["requests"]) == (2, 0, 0)
    assert (seen["atFirst"], seen["afterMore"]) == (list(range(1, 16)), list(range(1, 41)))
    weights = [rule.weight for rule in rules]
    assert [weights[n - 1] for n in seen["byWeight"]] == sorted(weights, reverse=True)
    assert [weights[n - 1] for n in seen["byWeightAgain"]] == sorted(weights)
    assert seen["bySupport"] == list(range(40, 0, -1))
    assert seen["byP"] == [*range(2, 41), 1]  # the first rule is not counted
    tests_second = [any(c.input == 1 for c in rule.conditions) or rule.label == 1 for rule in rules]
    assert sorted(seen["filtered"]) == [n for n, does in enumerate(tests_second, 1) if does]


def test_the_report_has_the_figures_of_evaluate_and_emulate(pump, tmp_path):
    run("report", pump, PUMP, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    cells = re.findall(r'class="(?:zero|right|wrong)"[^>]*>([\d,]+)<', page)
    assert cells == [f"{count:,}" for row in run_json("evaluate", pump, PUMP)["confusion"] for count in row]
    assert f"<b>{run_json('emulate', pump, PUMP)['flash']:,} bytes</b> of flash" in page
    assert page.count("<circle") == sum(t["rules"] > 0 for t in json.loads(pump.read_text())["trials"]) > 0
    assert "These are the training rows" in page
    assert not re.search(r'src=|url\(|href="[^#]|http:|https:', page)
    run("report", pump, PUMP, "-o", pump, code=2)


def test_other_rows_and_missing_tools(pump, tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("Emulating needs unicorn.")

    monkeypatch.setattr(workflows, "emulate_rows", refuse)
    part = tmp_path / "part.csv"
    part.write_text("\n".join(PUMP.read_text().splitlines()[:100]))
    assert "needs unicorn" in run("report", pump, part, "-o", tmp_path / "report.html").stderr
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "was not emulated" in page and "These are the training rows" not in page


def test_a_cut_is_drawn_between_the_rows_that_it_parts():
    rule = Rule((Condition(0, ">=", 6),), 1, 1)
    model = Model((Input("volts", "float", exponent=2),), ("low", "high"), (1, 1), (rule,))
    codes = np.array([[4], [5], [5], [MISSING], [6], [7]], np.int16)
    [chart] = distributions(model, input_uses(model), codes, np.array([0, 0, 0, 0, 1, 1]))
    assert (chart.cuts, chart.ends) == ([(50, "1.5")], ("1", "1.8"))
    assert chart.bands == [(0, [0.25, 0.5, 0, 0], 1), (1, [0, 0, 0.5, 0.5], 0)]


@pytest.mark.parametrize("accuracy", [0.0, 0.5, 1.0])
def test_a_model_with_no_rule_and_one_trial(accuracy):
    model = random_model(rules=0)
    assert "records no trials" in page_for(model, rows=1)
    page = page_for(replace(model, trials=(Trial("budget", 0, 0, accuracy),)), rows=1)
    assert page.count("<circle") == 1 and "uses no input" in page


def test_a_large_model_gives_a_page_of_modest_size():
    page = page_for(replace(random_model(rules=600, cuts=600, inputs=300, classes=40), layout="lists"), 40)
    assert (page.count("<figure>"), page.count("data-key=")) == (200, 600)
    assert page.partition("<template>")[0].count("data-key=") == 500
    assert "first 200 of 300" in page and 'id="mistakes"' in page and len(page) < 1.2e6
