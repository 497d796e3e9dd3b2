"""This computer: build a program round the generated C, and run it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .compilers import Compiler, find_compiler
from .streams import Fed, Stream, feed_in_batches
from .tools import HARNESS, run
from .trial import NAME, Answers, Cost, Trial, feed_program, read_answers, write_questions

FLAGS: Sequence[str] = ("-Os",)


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    compiler, program = _build(trial, "check")
    nanoseconds = run("Running on the host", [program, *write_questions(trial)], trial.folder)
    return read_answers(trial), Cost(compiler=compiler.description, nanoseconds=float(nanoseconds))


def run_stream(trial: Trial, stream: Stream, timed: Stream, cost: Cost) -> tuple[Fed, Cost]:
    _, program = _build(trial, "stream")
    fed = feed_in_batches(stream, lambda rows, features: feed_program(trial, [program], rows, features)[0])
    return fed, replace(cost, nanoseconds=float(feed_program(trial, [program, "time"], timed.rows, None)[1]))


def _build(trial: Trial, harness: str) -> tuple[Compiler, Path]:
    compiler = find_compiler(trial.target, ("gcc",))
    program = trial.folder / f"{harness}.exe"  # Windows needs the suffix, and the others do not mind it
    sources = [HARNESS / f"{harness}.c", trial.folder / f"{NAME}.c"]
    run("Compiling for the host", [*compiler.command, *FLAGS, f"-I{trial.folder}", *sources, "-o", program])
    return compiler, program
