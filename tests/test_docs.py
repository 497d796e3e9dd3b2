"""Runs the manual's commands and Python that need neither a board nor the public data."""

import re
import shlex
import shutil

import pytest

from command import run
from needs import ROOT

PAGES = ["README.md", "docs/commands.md", "docs/python.md", "docs/windows.md"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_on_a_page_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    for language, code in blocks:
        if language == "sh":
            for command in re.findall(r"(?:^|&& )rulebit ([^>\n]*)", code, re.M):
                run(*shlex.split(command))
        elif "rulebit" in code:
            exec(code, {})
    assert any((tmp_path / "out").iterdir())


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = {page: re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")) for page in pages}
    assert [
        (page.name, link) for page in pages for link in links[page] if not (page.parent / link).exists()
    ] == []
    assert set(pages[1:]) <= {ROOT / link for link in links[pages[0]]}
