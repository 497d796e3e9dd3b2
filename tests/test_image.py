"""Images give the desktop's answers in both fixed scorers, which refuse every image that they cannot run."""

import json
import os
import random
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from building import SANITIZE, STRICT, in_32_bit_micropython, initializer, random_codes, run, run_sanitized
from random_models import random_model
from rulebit_codegen import generate, write
from rulebit_codegen.image import image_bytes
from rulebit_device.elf import read_elf
from rulebit_trainer import scoring
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import MAX_WEIGHT, Condition, Input, Model, Rule

OK, CUT_SHORT, DAMAGED, NEWER, OTHER_INPUTS = range(5)
HERE = Path(__file__).parent
MIXED = random_model(2, rules=70, cuts=40)
SMALL = random_model(3, rules=12, cuts=8, inputs=3, classes=3, heaviest=9)
SHAPES = {
    "mixed": MIXED,
    "two classes": replace(random_model(4, classes=2, heaviest=300), class_counts=(1, 2)),
    "256 of each": random_model(5, rules=256, cuts=256, inputs=256, classes=256, heaviest=255),
    "257 of each": random_model(6, rules=257, cuts=257, inputs=257, classes=257),
    "no rules": replace(random_model(7, rules=0), class_counts=(1, 5, 5)),
}


def in_c(folder):
    run("gcc", *SANITIZE, "-I.", HERE / "images/answer.c", "model.c", "rulebit_image.c", folder=folder)
    return run_sanitized(folder / "a.out", "images.bin", "rows.bin", folder=folder)


def in_micropython(folder):
    env = os.environ | {"MICROPYPATH": f"{folder}:.frozen"}
    return run("micropython", HERE / "images/answer.py", folder=folder, env=env)


def in_32_bits(folder):
    return in_32_bit_micropython(folder, HERE / "images/answer.py")


every_scorer = pytest.mark.parametrize("scorer", [in_c, in_micropython, in_32_bits])


def answers(scorer, model, images, codes, folder):
    """For each image in turn, its status and then the answers of the model's firmware."""
    write(model, folder, "image")
    (folder / "images.bin").write_bytes(b"".join(struct.pack("<I", len(each)) + each for each in images))
    (folder / "rows.bin").write_bytes(np.asarray(codes, "<i2").tobytes())
    lines = [list(map(int, line.split())) for line in scorer(folder).splitlines()]
    assert len(lines) == len(images)
    return lines


def on_the_desktop(model, codes):
    scores = scoring.scores(model, codes)
    ranked = np.sort(scores)
    margins = ranked[:, -1] - ranked[:, -2]
    return np.column_stack([scoring.predict(model, codes), margins, scores]).ravel().tolist()


def repaired(image):
    return bytes(image[:-4]) + struct.pack("<I", zlib.crc32(image[:-4]))


def changed(image, at, value):
    return image[:at] + bytes([value]) + image[at + 1 :]


@every_scorer
@pytest.mark.parametrize("shape", SHAPES)
def test_one_firmware_runs_a_model_and_then_its_retrained_successor(shape, scorer, tmp_path):
    old = SHAPES[shape]
    new = replace(old, rules=old.rules[::2], class_counts=old.class_counts[::-1])
    codes = random_codes(old, 60)
    assert answers(scorer, old, [image_bytes(old), image_bytes(new)], codes, tmp_path) == [
        [OK, *on_the_desktop(model, codes)] for model in (old, new)
    ]


def test_only_the_image_depends_on_the_rules_and_the_scorers_on_nothing():
    first = generate(MIXED, "image")
    retrained = generate(replace(MIXED, rules=MIXED.rules[:9], class_counts=(1, 2, 9)), "image")
    assert [file for file in first if first[file] != retrained[file]] == ["model.bin"]
    shared = first.items() & generate(SMALL, "image", "other").items()
    assert {file for file, _ in shared} == {f"rulebit_image{end}" for end in (".h", ".c", ".py", "_viper.py")}


@every_scorer
def test_each_refusal_has_its_code_and_leaves_the_old_rules_running(scorer, tmp_path):
    good, new = image_bytes(SMALL), image_bytes(replace(SMALL, rules=SMALL.rules[:5]))
    rescaled = replace(SMALL, inputs=(replace(SMALL.inputs[0], name="other"), *SMALL.inputs[1:]))
    cases = [(good + b"\xff" * 99, OK), (b"\xff" * 99, DAMAGED), (b"\0" * 99, DAMAGED)]
    cases += [(new[:length], CUT_SHORT) for length in range(len(new))]
    cases += [(changed(new, at, new[at] ^ 4), DAMAGED) for at in range(len(new)) if not 4 <= at < 8]
    cases += [(repaired(changed(new, 8, 2)), NEWER), (repaired(changed(new, 9, 1)), NEWER)]
    cases += [(image_bytes(rescaled), OTHER_INPUTS), (image_bytes(MIXED), OTHER_INPUTS)]
    codes = random_codes(SMALL, 10)
    assert answers(scorer, SMALL, [image for image, _ in cases], codes, tmp_path) == [
        [status, *on_the_desktop(SMALL, codes)] for _, status in cases
    ]


def mutants(image, count):
    """Every bit flipped in turn, then random edits. Some change the length, with a header to match."""
    yield from (changed(image, at, image[at] ^ 1 << bit) for at in range(len(image)) for bit in range(8))
    rng = random.Random(0)
    for _ in range(count):
        mutant = bytearray(image)
        if rng.random() < 0.3:
            fewer = rng.randint(1, 9)
            del mutant[-4 - fewer * image[10] : -4]
            struct.pack_into("<I", mutant, 4, len(mutant))
            struct.pack_into("<H", mutant, 26, struct.unpack_from("<H", image, 26)[0] - fewer)
        for _ in range(rng.randint(0, 3)):
            at, other = rng.randrange(len(mutant)), rng.randrange(len(mutant))
            mutant[at] = rng.choice([0, 255, rng.randrange(256), mutant[other], mutant[at] ^ 1])
        yield bytes(mutant)


@pytest.mark.parametrize("model", [SMALL, random_model(8, rules=30, cuts=150, inputs=9)])
def test_no_image_makes_a_scorer_read_outside_it_or_run_for_ever(model, tmp_path):
    good = image_bytes(model)
    wrong = [each for each in mutants(good, 3000) if each != repaired(each)]
    images = wrong + list(map(repaired, wrong))
    codes = random_codes(model, 4)
    lines = answers(in_c, model, images, codes, tmp_path)
    statuses = [line[0] for line in lines]
    assert set(statuses[: len(wrong)]) == {CUT_SHORT, DAMAGED}
    assert set(statuses[len(wrong) :]) == {OK, CUT_SHORT, DAMAGED, NEWER, OTHER_INPUTS}

    sample = [good, *images[len(wrong) :: 5]]
    in_python = answers(in_micropython, model, sample, codes, tmp_path)
    assert [line[0] for line in in_python[1:]] == statuses[len(wrong) :: 5]
    for from_python, from_c in zip(in_python[1:], lines[len(wrong) :: 5], strict=True):
        assert from_python == from_c or from_c[0] != OK


@every_scorer
def test_an_image_of_version_1_still_runs(scorer, tmp_path):
    """Boards hold images like this one. Never write the stored files again."""
    stored = json.loads((HERE / "stored/image_v1.json").read_text())
    inputs = [Input(**each | {"categories": tuple(each["categories"])}) for each in stored["inputs"]]
    firmware = Model(tuple(inputs), tuple(stored["classes"]), (1,) * len(stored["classes"]), ())
    image = (HERE / "stored/image_v1.bin").read_bytes()
    [line] = answers(scorer, firmware, [image], stored["codes"], tmp_path)
    assert line == [OK, *np.ravel(stored["class_margin_scores"]).tolist()]


def test_an_image_runs_from_the_flash_of_an_avr(tmp_path):
    write(MIXED, tmp_path, "image")
    codes = random_codes(MIXED, 40)
    (tmp_path / "image.inc").write_text(initializer(list(image_bytes(MIXED))))
    (tmp_path / "rows.inc").write_text(initializer(codes))
    compiler = ["avr-gcc", "-mmcu=atmega328p", "-Os", "-std=c99", "-I."]
    run(*compiler, *STRICT, "-c", "model.c", "rulebit_image.c", folder=tmp_path)
    run(*compiler, HERE / "images/on_avr.c", "model.o", "rulebit_image.o", "-o", "a.elf", folder=tmp_path)
    assert read_elf(tmp_path / "a.elf").ram == codes.nbytes
    expected = f"{OK}" + "".join(chr(ord("a") + best) for best in scoring.predict(MIXED, codes))
    assert expected in run("simavr", "-m", "atmega328p", "-f", "16000000", "a.elf", folder=tmp_path)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_two_models_link_without_a_warning_or_a_library(compiler, language, standard, tmp_path):
    write(MIXED, tmp_path, "image", "pump")
    write(SMALL, tmp_path, "image", "fan")
    (tmp_path / "both.c").write_text('#include "pump.h"\n#include "fan.h"\n' * 2)
    flags = ["-x", language, f"-std={standard}", "-O2", "-fno-stack-protector", *STRICT]
    link = ["-fPIC", "-shared", "-nostdlib", "-Wl,--no-undefined"]
    run(compiler, *flags, *link, "both.c", "pump.c", "fan.c", "rulebit_image.c", folder=tmp_path)


def test_the_viper_scorer_is_used_unless_it_is_from_another_release(tmp_path):
    write(SMALL, tmp_path, "image")
    command = "micropython", "-c", "import rulebit_image; print(rulebit_image.VIPER)"
    assert run(*command, folder=tmp_path) == "True\n"
    viper = tmp_path / "rulebit_image_viper.py"
    viper.write_text(viper.read_text().replace("check != ", "check != 1 + "))
    assert run(*command, folder=tmp_path) == "False\n"


def test_predict_before_load_says_so(tmp_path):
    write(SMALL, tmp_path, "image")
    script = "import model\ntry: model.predict([0, 0, 0])\nexcept ValueError as error: print(error)"
    assert "no image has been loaded" in run("micropython", "-c", script, folder=tmp_path)


def test_what_no_image_holds_is_refused_with_the_limit():
    rules = [Rule((Condition(0, ">=", 1),), number % 2, MAX_WEIGHT) for number in range(16385)]
    with pytest.raises(InputError, match="limit is 1073741823"):
        image_bytes(Model((Input("a", "integer"),), (0, 1), (1, 1), tuple(rules)))
    with pytest.raises(InputError, match="lists layout"):
        generate(SMALL, "image", layout="masks")
