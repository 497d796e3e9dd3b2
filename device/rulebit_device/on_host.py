"""This computer: build a program round the generated C, and run it."""

from collections.abc import Sequence

from .compilers import find_compiler
from .tools import HARNESS, run
from .trial import NAME, Answers, Cost, Trial, read_answers, write_questions

FLAGS: Sequence[str] = ("-Os",)


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    compiler = find_compiler(trial.target, ("gcc",))
    program = trial.folder / "check.exe"  # Windows needs the suffix, and the others do not mind it
    sources = [HARNESS / "check.c", trial.folder / f"{NAME}.c"]
    run("Compiling for the host", [*compiler.command, *FLAGS, f"-I{trial.folder}", *sources, "-o", program])
    nanoseconds = run("Running on the host", [program, *write_questions(trial)], trial.folder)
    return read_answers(trial), Cost(compiler=compiler.description, nanoseconds=float(nanoseconds))
