"""The README and the pages under docs/, as a Markdown reader sees them."""

import re
import shlex
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from needs import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
PROGRAMS = re.compile(r"(rulebit|python|pip|pytest|make|cmake|mpremote|pio|west|idf\.py|arduino-cli|dask) ")
ANY_PROGRAM_WITH_AN_OPTION = re.compile(r"[a-z][\w./-]*( [\w./-]+)* --?[a-zA-Z]")


class Block(NamedTuple):
    kind: str  # what follows the opening fence
    code: str
    place: str


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(text_of(page))


def _in_prose(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    """Fenced and indented ones."""
    found = (token for token in _tokens(page) if token.type in ("fence", "code_block"))
    return [Block(token.info, token.content, f"{page}:{token.map[0] + 1}") for token in found]


def spans(page):
    """The code within prose and tables."""
    return [token.content for token in _in_prose(page) if token.type == "code_inline"]


def links(page):
    targets = (token.attrGet("href") or token.attrGet("src") for token in _in_prose(page))
    return [target for target in targets if target and not target.startswith("http")]


def anchors(page):
    """The headings, as GitHub links to them."""
    headings = (text.content for tag, text in pairwise(_tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(script):
    """The words of each command in some shell."""
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    return [list(words) for line in lines for is_and, words in groupby(line, "&&".__eq__) if not is_and]


def all_commands(page):
    """Those in shell blocks, and those in prose."""
    scripts = [block.code for block in blocks(page) if block.kind == "sh"]
    scripts += [
        span for span in spans(page) if PROGRAMS.match(span) or ANY_PROGRAM_WITH_AN_OPTION.match(span)
    ]
    return [words for script in scripts for words in commands(re.sub(r"\[(--.*?)\]", r"\1", script))]


def table_under(page, heading):
    """The cells of each row of the first table under a heading."""
    table = re.search(r"^\|[-|:]+\n((?:\|.*\n)+)", text_of(page).split(f"# {heading}\n")[1], re.M)[1]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in table.splitlines()]
