"""Finding a C compiler for a target."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, get_args

from rulebit_trainer.errors import InputError
from rulebit_trainer.options import check_choice

from .tools import INSTALL_EXTRA, first_on_path, run

Family = Literal["gcc", "zig", "clang"]  # in order of preference
ZIG = (sys.executable, "-m", "ziglang")


@dataclass(frozen=True)
class Compiler:
    family: Family
    command: tuple[str, ...]

    @property
    def description(self) -> str:
        """Its name and version."""
        return _describe(self)


def find_compiler(target: str, gcc_names: tuple[str, ...], family: str | None = None) -> Compiler:
    """The first compiler that is installed, unless `family` or RULEBIT_COMPILER asks for one."""
    family = family or os.environ.get("RULEBIT_COMPILER")
    if family:
        check_choice("RULEBIT_COMPILER", family, Family)
    gcc, clang = first_on_path(gcc_names), first_on_path(["clang"])
    options = {
        "gcc": (gcc and (gcc,), f"put {gcc_names[0]} on PATH"),
        "zig": (find_spec("ziglang") and (*ZIG, "cc"), INSTALL_EXTRA),
        "clang": (clang and (clang,), "put clang on PATH"),
    }
    allowed = [each for each in get_args(Family) if not family or each == family]
    for each in allowed:
        if command := options[each][0]:
            return Compiler(each, command)
    remedies = ", or ".join(options[each][1] for each in allowed)
    raise InputError(f"There is no {family or 'C'} compiler for {target}: {remedies}.")


@cache
def _describe(compiler: Compiler) -> str:
    what = "Asking the compiler for its version"
    if compiler.family == "zig":
        return f"zig {run(what, [*ZIG, 'version']).strip()}"
    version = re.findall(r"\d+\.\d+\.\d+", run(what, [*compiler.command, "-dumpfullversion", "-dumpversion"]))
    return " ".join([Path(compiler.command[0]).name, *version[:1]])
