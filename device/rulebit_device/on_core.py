"""The 32-bit cores: cross-compile, link, and run in unicorn."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .machine import Machine, State
from .streams import Fed, Stream, feed_in_batches
from .toolchain import find_toolchain
from .tools import HARNESS
from .trial import ENCODE, FEED, NAME, PREDICT, PUSH, SCORES, Answers, Cost, Trial, blank_answers, in_batches

_STACK_INSTRUCTIONS = 2_000_000  # about how many are run with the stack pointer read at each


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    toolchain = find_toolchain(trial.target)
    objects = toolchain.compile([trial.folder / f"{NAME}.c"], trial.folder)
    alone = toolchain.link(objects, [PREDICT])
    with_encode = toolchain.link(objects, [PREDICT, ENCODE])
    machine = Machine(toolchain, toolchain.link(objects, [SCORES, ENCODE]))
    measured = Machine(toolchain, alone)

    def run_batch(batch: Trial) -> tuple[Answers, NDArray[np.int64]]:
        answers = blank_answers(batch)
        answers.predicted[:], counts = measured.count(PREDICT, batch.codes)
        machine.call(SCORES, batch.codes, answers.scores)
        answers.missing[:] = machine.call(ENCODE, batch.readings, answers.encoded)
        return answers, counts

    answers, counts = in_batches(trial, run_batch)
    instructions = np.concatenate(counts)
    return answers, Cost(
        compiler=toolchain.compiler.description,
        flash=alone.flash,
        encode_flash=with_encode.flash - alone.flash,
        ram=with_encode.ram,
        stack=measured.peak_stack(PREDICT, trial.codes[_spread_by_cost(instructions)]),
        mean_instructions=float(instructions[: trial.rows].mean()),
        worst_instructions=int(instructions[: trial.rows].max()),
    )


def run_stream(trial: Trial, stream: Stream, timed: Stream, cost: Cost) -> tuple[Fed, Cost]:
    toolchain = find_toolchain(trial.target)
    sources = [trial.folder / f"{NAME}.c", HARNESS / "feed.c"]
    objects = toolchain.compile(sources, trial.folder, include_dirs=[trial.folder])
    alone = toolchain.link(objects[:1], [PUSH])
    measured, fed = Machine(toolchain, alone), Machine(toolchain, toolchain.link(objects, [FEED]))
    state = State(cost.state_bytes or 0)
    instructions = measured.count(PUSH, state, timed.samples)[1][timed.ends]
    return feed_in_batches(stream, lambda rows, features: fed.call(FEED, rows, features)), replace(
        cost,
        flash=alone.flash,
        stack=measured.peak_stack(PUSH, state, timed.samples[: timed.window.size]),
        mean_instructions=float(instructions.mean()),
        worst_instructions=int(instructions.max()),
    )


def _spread_by_cost(instructions: NDArray[np.int64]) -> NDArray[np.intp]:
    """Rows from the dearest call to the cheapest, since calls of unlike cost took unlike paths."""
    dearest_first = np.argsort(-instructions, kind="stable")
    return dearest_first[:: 1 + int(instructions.sum()) // _STACK_INSTRUCTIONS]
