"""The commands, options, names and links in the manual's prose are real, and the reference is complete."""

import inspect
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

import manual
from needs import ROOT
from rulebit import RuleClassifier
from rulebit.cli import app

COMMANDS = get_command(app).commands
PROJECT = tomllib.loads(manual.text_of("pyproject.toml"))["project"]
PLACEHOLDER = re.compile(r"[A-Z]+(\.json)?$")
# Other programs' commands: the test that runs each, or why none can.
NOT_OURS = {
    "python benchmarks/": "tests/test_docs_benchmarks.py",
    "dask ": "tests/test_cluster.py",
    "cmake -B build": "tests/test_packages.py",
    "cmake --build build": "tests/test_packages.py",
    "build/classify": "tests/test_packages.py",
    "mpremote mip install": "tests/test_packages.py",
    "pio pkg pack": "tests/test_packages.py",
    "pio run": "downloads a toolchain",
    "arduino-cli core install": "downloads a toolchain",
    "west build": "needs Zephyr's SDK",
    "idf.py ": "needs ESP-IDF",
}


def options_of(command):
    return {name: each for each in COMMANDS[command].params for name in each.opts if name.startswith("-")}


def parse(command, *words):
    """By the real command line. Prose may leave out what is required, and write a value in capitals."""
    options, given = options_of(command), list(words)
    for at in reversed([at for at, word in enumerate(words) if word in options]):
        if not options[words[at]].is_flag and all(map(PLACEHOLDER.match, words[at + 1 : at + 2])):
            del given[at : at + 2]
    try:
        COMMANDS[command].make_context(command, given)
    except Exception as error:
        if type(error).__name__ != "MissingParameter":  # typer does not export it
            raise


def check_command(words):
    line = " ".join(words)
    if words[0] == "rulebit" and words[1].startswith("-"):
        assert words[1] in ("--help", *(name for each in get_command(app).params for name in each.opts))
    elif words[0] == "rulebit":
        parse(*words[1:])
    elif line.startswith("pip install"):
        extras = re.fullmatch(r"(?:\.|rulebit)\[(.+)\]", words[-1])[1].split(",")
        assert set(extras) <= set(PROJECT["optional-dependencies"])
    else:
        [reason] = [NOT_OURS[start] for start in NOT_OURS if line.startswith(start)] or [None]
        assert reason, f"no test runs `{line}`"
        assert not reason.startswith("tests/") or (ROOT / reason).exists()


@pytest.mark.parametrize("page", manual.PAGES)
def test_every_command_is_real(page):
    scripts = [block.code for block in manual.blocks(page) if block.kind == "sh"]
    in_blocks = [words for script in scripts for words in manual.commands(script)]
    for words in manual.all_commands(page):
        if words not in in_blocks:
            check_command(words)
        elif words[0] in ("rulebit", "pip"):
            check_command(words[: words.index(">")] if ">" in words else words)


@pytest.mark.parametrize(
    "line",
    [
        "rulebit learn DATA",
        "rulebit train DATA --flsh 512",
        "rulebit train --target z80",
        "rulebit rules MODEL --row N",
        "pip install .[everything]",
        "avrdude -p m328p",
    ],
)
def test_a_wrong_command_is_caught(line):
    with pytest.raises(Exception, match=r"learn|flsh|z80|--row|everything|avrdude"):
        check_command(line.split())


@pytest.mark.parametrize("page", manual.PAGES)
def test_every_option_named_alone_is_real(page):
    scripts = re.findall(r"benchmarks/\w+\.py", manual.text_of(page))
    others = "--help --gc-sections " + " ".join(map(manual.text_of, scripts))
    if "dask " in manual.text_of(page):
        others += " ".join(block.code for block in manual.blocks(page))
    for words in (shlex.split(span) for span in manual.spans(page) if re.match("--[a-z]", span)):
        if takers := [command for command in COMMANDS if words[0] in options_of(command)]:
            parse(takers[0], *words)
        else:
            assert re.search(rf"{words[0]}\b", others), f"there is no option {words[0]}"


def quoted_in(cell):
    return [span.split()[0] for span in re.findall("`(.+?)`", cell)]


def test_the_reference_lists_every_command_and_option_with_its_default():
    page, trainers = "docs/commands.md", "`train`, `build` and `compare`"
    assert {row[0].split()[1] for row in manual.table_under(page, "Commands")} == set(COMMANDS)
    rows = [(names, trainers, *rest) for names, *rest in manual.table_under(page, f"Options of {trainers}")]
    listed = {
        (command, name): default
        for names, commands, default, _ in [*rows, *manual.table_under(page, "Other options")]
        for command in quoted_in(commands)
        for name in quoted_in(names)
    }
    real = {(command, name): each for command in COMMANDS for name, each in options_of(command).items()}
    assert listed.keys() == real.keys()
    for key, option in real.items():
        assert not option.default or str(option.default) in listed[key].replace("`", "").split(", "), key


def test_the_python_page_lists_every_parameter_and_method():
    parameters = manual.table_under("docs/python.md", "Parameters")
    listed = {name: default for names, default, _ in parameters for name in quoted_in(names)}
    real = RuleClassifier().get_params()
    assert listed.keys() == real.keys()
    assert all(shown in ("", f"`{real[name]!r}`".replace("'", '"')) for name, shown in listed.items())
    own = {name for name, each in vars(RuleClassifier).items() if inspect.isfunction(each)}
    methods = {name for name in own if not name.startswith("_")}
    assert methods <= {span.split("(")[0] for span in manual.spans("docs/python.md")}


@pytest.mark.parametrize("page", manual.PAGES)
def test_every_link_and_path_leads_somewhere(page):
    for link in manual.links(page):
        file, _, anchor = link.partition("#")
        target = Path(page).parent / file if file else page
        assert (ROOT / target).exists(), link
        assert not anchor or anchor in manual.anchors(target), link
    for span in manual.spans(page):
        if re.fullmatch(r"(benchmarks|examples|tests|trainer|codegen|device|\.ci)/[\w./]+", span):
            assert (ROOT / span).exists(), span


def test_the_readme_lists_every_page():
    assert set(manual.PAGES[1:]) <= set(manual.links("README.md"))


def test_the_readme_s_figures_are_the_benchmark_page_s():
    benchmarks = manual.text_of("docs/benchmarks.md")
    ours, theirs = (row[1:] for row in manual.table_under("README.md", "Against emlearn"))
    for our, their, size in zip(ours, theirs, ("512", "1k", "2k", "4k", "8k", "16k"), strict=True):
        assert (f"{our.strip('*')} ({their})" if our else f"{their} % at {size}") in benchmarks
    [speed] = re.findall(r"[\d.]+x fewer", manual.text_of("README.md"))
    assert f"| emlearn's fastest | {speed} |" in benchmarks


def test_ci_runs_the_readme_s_test_command():
    [script] = [block.code for block in manual.blocks("README.md") if "pytest" in block.code]
    assert script in manual.text_of(".ci/run")
