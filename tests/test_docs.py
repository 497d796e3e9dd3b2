"""Every block of every page runs, in the order in which a reader meets it."""

import pytest

import manual
from manual import Block
from reader import Reader

# Pages whose commands other tests read and run.
RUN_ELSEWHERE = {"docs/cluster.md": ("tests/test_cluster.py", "tests/dask_cluster.py")}


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Reader(monkeypatch) as reader:
        yield reader


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if manual.blocks(page) and page not in RUN_ELSEWHERE]
)
def test_a_reader_can_follow_the_page(page, reader):
    for block in manual.blocks(page):
        reader.follow(block)


@pytest.mark.parametrize("page", RUN_ELSEWHERE)
def test_other_tests_ask_for_each_command_of_a_page_that_is_left_to_them(page):
    tests = "".join(map(manual.text_of, RUN_ELSEWHERE[page]))
    assert page in tests
    for block in manual.blocks(page):
        assert block.kind == "sh", block.place
        for program, command, *_ in manual.commands(block.code):
            assert f'"{program} {command}"' in tests, block.place


@pytest.mark.parametrize(
    ("kind", "code", "fault"),
    [
        ("", "rulebit --help\n", "no test runs this block"),
        ("rust", "fn main() {}\n", "no test runs this block"),
        ("sh", "echo one && frobnicate\n", "no test runs frobnicate"),
        ("sh", "rulebit rules absent.json\n", "absent.json"),
        ("text output", "never shown\n", "printed:"),
        ("c", "pump_predict(x);\n", "no earlier block"),
    ],
)
def test_a_block_that_is_wrong_or_never_run_fails(kind, code, fault, reader):
    with pytest.raises((AssertionError, pytest.fail.Exception), match=fault):
        reader.follow(Block(kind, code, "page:1"))
