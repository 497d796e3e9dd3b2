"""What predict really links, for many models at once, and models of the shapes that learners give."""

import random
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rulebit_codegen import generate
from rulebit_device.compilers import ZIG
from rulebit_device.image import read_image
from rulebit_device.toolchain import CORES, FLASH_START, find_toolchain
from rulebit_device.tools import HARNESS, run
from rulebit_trainer.model import MISSING, Condition, Input, Model, Rule

COMPILERS = {
    **dict.fromkeys(CORES, ("gcc", "zig", "clang")),
    "atmega328p": ("gcc",),
    "host": ("gcc", "zig", "clang"),
}
_FLAGS = ["-Os", "-g0", "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer"]
_HOST = {"gcc": ["gcc"], "clang": ["clang"], "zig": [*ZIG, "cc", "-mcpu=baseline"]}
_OPPOSITE = {">=": "<", "<": ">=", "==": "!=", "!=": "=="}


def linked_sizes(models, family):
    """Bytes for each model. They share a target, and one run of the compiler."""
    target = models[0].target
    with TemporaryDirectory() as name:
        folder = Path(name)
        for number, model in enumerate(models):
            for filename, text in generate(model, name=f"m{number}").items():
                (folder / filename).write_text(text, encoding="utf-8")
        source = folder / "all.c"
        source.write_text("".join(_predict_alone(folder / f"m{n}.c") for n in range(len(models))))
        built = _compile(source, target, family)
        return [_link(built, f"m{number}_predict", target, family) for number in range(len(models))]


def _predict_alone(path):
    """Without the functions that predict never calls, which would take most of the compiler's time."""
    text = path.read_text(encoding="utf-8")
    text = text[: re.search(r"^int \w+_classify", text, re.M).start()]
    if text.count("_scores(") == 1:
        text = re.sub(r"^void \w+_scores.*?^}", "", text, flags=re.M | re.S)
    return text


def _compile(source, target, family):
    separate = ["-fno-ipa-icf"] if family == "gcc" else []  # or gcc would merge the models' equal parts
    if target in CORES:
        return find_toolchain(target, family).compile([source], source.parent, flags=separate)[0]
    compiler = ["avr-gcc", "-mmcu=atmega328p"]
    if target == "host":
        compiler = [*_HOST[family], "-fno-stack-protector", "-fPIE"]
    run("Compiling", [*compiler, *_FLAGS, *separate, "-c", source, "-o", source.with_suffix(".o")])
    return source.with_suffix(".o")


def _link(built, entry, target, family):
    output, options = built.with_suffix(".elf"), ["--gc-sections", f"--entry={entry}"]
    script = [
        f"--defsym=flash_start={FLASH_START}",
        "--defsym=ram_start=0x20000000",
        "-T",
        HARNESS / "bare.ld",
    ]
    if target == "atmega328p":  # a larger chip's address space, so that any model links
        options += ["--defsym=__TEXT_REGION_LENGTH__=0x100000"]
        command = ["avr-gcc", "-mmcu=atmega328p", "-nostartfiles", *(f"-Wl,{each}" for each in options)]
    elif target in CORES and family == "gcc":
        return find_toolchain(target, family).link([built], [entry]).flash
    else:
        command = ["ld.lld", "--threads=1", *options, *script]
    run("Linking", [*command, built, "-o", output])
    return read_image(output).flash


def shaped_model(seed, wide_votes=False):
    """Rules that grow from each other's paths, over any mix of sizes, ranges and kinds of input."""
    rng = random.Random(seed)

    def spread(low, usual, rare):
        return round(low * ((rare if rng.random() < 0.1 else usual) / low) ** rng.random())

    categories, gaps = rng.choice([0, 0, 0, 0.4, 1]), rng.choice([0, 0, 0.3])
    inputs = [
        Input(f"in {n}", "category", categories=tuple("abcdefg"))
        if rng.random() < categories
        else Input(f"in {n}", "integer", fill=MISSING if rng.random() < gaps else 0)
        for n in range(spread(1, 130, 900))
    ]
    grid = rng.choice([1, 1, 16, 64, 256])
    high = rng.choice([15, 100, 250, 1000, 32767 // grid]) if grid == 1 else rng.choice([100, 32767 // grid])
    codes = range(rng.choice([1, -high]) * grid, high * grid, grid)
    pool = [_condition(rng, inputs, codes) for _ in range(spread(3, 220, 500))]
    classes = rng.choice([2, spread(3, 10, 30), spread(3, 30, 300)])
    heaviest = rng.choice([3, 7, 15, 15, 31, 255, 255, 65535])
    if wide_votes:  # too wide to be packed as bits
        classes, heaviest = spread(33, 150, 300), 65535
    longest, paths = rng.choice([2, 4, 8, 12, 15]), [()]
    for _ in range(spread(1, 250, 700)):
        path = rng.choice(paths)[: longest - 1]
        if path and path[-1].op in _OPPOSITE and rng.random() < 0.3:
            paths.append((*path[:-1], replace(path[-1], op=_OPPOSITE[path[-1].op])))
        else:
            paths.append((*path, *rng.choices(pool, k=rng.randint(1, 3)))[:longest])
    rules = tuple(Rule(path, rng.randrange(classes), rng.randint(1, heaviest)) for path in paths[1:])
    most = rng.choice([1, 99, 99, 99])
    return Model(
        tuple(inputs), tuple(range(classes)), tuple(rng.randint(1, most) for _ in range(classes)), rules
    )


def _condition(rng, inputs, codes):
    index = rng.randrange(len(inputs))
    if inputs[index].categories:
        return Condition(index, rng.choice(["==", "==", "!="]), rng.randrange(7))
    if inputs[index].reserves_missing and rng.random() < 0.1:
        return Condition(index, "missing")
    return Condition(index, rng.choice([">=", "<"]), rng.choice(codes))
