"""Runs in MicroPython: as answer.c, for each module that is named, with viper and then as bytecode."""
# ruff: noqa: PTH107, PTH123, PTH208, SIM115

import os
import sys
from array import array


def answer(model, number, output, encodings):
    """Encoding takes the most time, and viper has no part in it. So `encodings` keeps those of a module."""
    codes, readings = open(number + ".codes", "rb"), open(number + ".readings", "rb")
    x, row = array("h", [0] * model.N_INPUTS), array("f", [0] * model.N_INPUTS)
    unwritten = array("i", [-1] * model.N_CLASSES)
    if not encodings:
        while readings.readinto(row):
            encoded = array("h", [0x5A5A] * model.N_INPUTS)
            missing = array("i", [model.encode(row, encoded)])
            encodings.append(bytes(encoded) + bytes(missing))
    with open(output, "wb") as answers:
        for encoding in encodings:
            codes.readinto(x)
            answers.write(array("i", [model.predict(x)]))
            answers.write(model.scores(x, unwritten[:]))
            answers.write(encoding)
    codes.close()
    readings.close()


sys.path.insert(0, "")
for name in sys.argv[1:]:
    number, encodings, model = name.split("_")[1], [], __import__(name)
    answer(model, number, name + ".viper", encodings)
    if name + "_viper.py" in os.listdir():
        assert model.VIPER, name
        os.remove(name + "_viper.py")
        del sys.modules[name], sys.modules[name + "_viper"]
        model = __import__(name)
    assert not model.VIPER, name
    answer(model, number, name + ".bytecode", encodings)
    del sys.modules[name]
