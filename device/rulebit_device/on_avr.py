"""The ATmega328P: cross-compile, link, and run in simavr."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from .avr import AvrFunction, Calls, compile_source, find_avr_gcc, link
from .streams import Fed, Stream, feed_in_batches
from .tools import HARNESS
from .trial import ENCODE, FEED, NAME, PREDICT, PUSH, SCORES, Answers, Cost, Trial, blank_answers, in_batches


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    built = compile_source(trial.folder / f"{NAME}.c")
    alone, with_encode = link(built, [PREDICT]), link(built, [PREDICT, ENCODE])
    predict = AvrFunction(alone, PREDICT)
    # Each has the chip to itself, so that only a call that cannot fit is refused.
    scores, encode = (AvrFunction(link(built, [each]), each) for each in (SCORES, ENCODE))

    def run_batch(batch: Trial) -> tuple[Answers, Calls]:
        answers = blank_answers(batch)
        calls = predict.call(batch.codes)
        answers.predicted[:] = calls.results
        scores.call(batch.codes, answers.scores)
        answers.missing[:] = encode.call(batch.readings, answers.encoded).results
        return answers, calls

    answers, calls = in_batches(trial, run_batch)
    cycles = np.concatenate([each.cycles for each in calls])[: trial.rows]
    return answers, Cost(
        compiler=find_avr_gcc().description,
        flash=alone.flash,
        encode_flash=with_encode.flash - alone.flash,
        ram=with_encode.ram,
        stack=max(int(each.stack.max()) for each in calls),
        mean_cycles=float(cycles.mean()),
        worst_cycles=int(cycles.max()),
    )


def run_stream(trial: Trial, stream: Stream, timed: Stream, cost: Cost) -> tuple[Fed, Cost]:
    built = compile_source(trial.folder / f"{NAME}.c")
    alone = link(built, [PUSH])
    calls = AvrFunction(alone, PUSH).call(timed.samples, state=cost.state_bytes or 0)
    harness = compile_source(Path(shutil.copy(HARNESS / "feed.c", trial.folder)))
    feed = AvrFunction(link(built, [FEED], harness), FEED)
    return feed_in_batches(stream, lambda rows, features: feed.call(rows, features).results), replace(
        cost,
        flash=alone.flash,
        stack=int(calls.stack.max()),
        mean_cycles=float(calls.cycles[timed.ends].mean()),
        worst_cycles=int(calls.cycles[timed.ends].max()),
    )
