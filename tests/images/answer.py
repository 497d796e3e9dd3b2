"""Runs in MicroPython, and prints what answer.c does. The heap is locked while it classifies."""
# ruff: noqa: PTH123

from array import array

import micropython
import model


def answer(x):
    margin, scores = [0], [0] * model.N_CLASSES
    micropython.heap_lock()
    try:
        model.scores(x, scores)
        predicted = model.predict(x)
        best = model.classify(x, margin)
    except MemoryError:
        best = predicted = None
    finally:
        micropython.heap_unlock()
    assert best is not None, "it allocated"
    assert best == predicted
    return [best, margin[0]] + scores  # noqa: RUF005  (MicroPython cannot unpack into a list)


with open("rows.bin", "rb") as file:
    codes = array("h", file.read())
rows = [codes[at : at + model.N_INPUTS] for at in range(0, len(codes), model.N_INPUTS)]
with open("images.bin", "rb") as file:
    running = False
    while length := file.read(4):
        status = model.load(file.read(int.from_bytes(length, "little")))
        running = running or status == model.OK
        print(status, " ".join(str(each) for x in rows if running for each in answer(x)))
