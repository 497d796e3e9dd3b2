"""What predict really links, for many models at once."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import needs
from rulebit_codegen import generate
from rulebit_device import avr
from rulebit_device.compilers import ZIG
from rulebit_device.elf import read_elf
from rulebit_device.toolchain import CORES, FLASH_START, RAM_START, find_toolchain
from rulebit_device.tools import HARNESS, run

COMPILERS = {
    **dict.fromkeys(CORES, ("gcc", "zig", "clang")),
    "atmega328p": ("gcc",),
    "host": ("gcc", "zig", "clang"),
}
_FLAGS = ["-Os", "-g0", "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer"]
_HOST = {"gcc": ["gcc"], "clang": ["clang"], "zig": [*ZIG, "cc", "-mcpu=baseline"]}


def need_compilers(target):
    gcc = CORES[target].gcc_names[0] if target in CORES else {"host": "gcc", "atmega328p": "avr-gcc"}[target]
    for tool in (gcc, "clang", "ld.lld"):
        needs.tool(tool)


def linked_sizes(models, family, call="predict"):
    """Bytes of `call` for each model. They share a target, and one run of the compiler."""
    target = models[0].target
    with TemporaryDirectory() as name:
        folder = Path(name)
        for number, model in enumerate(models):
            for filename, text in generate(model, name=f"m{number}").items():
                (folder / filename).write_text(text, encoding="utf-8")
        source = folder / "all.c"
        source.write_text("".join(_predict_alone(folder / f"m{n}.c") for n in range(len(models))))
        built = _compile(source, target, family)
        return [_link(built, f"m{number}_{call}", target, family) for number in range(len(models))]


def _predict_alone(path):
    """Without the calls that are not weighed, which would take most of the compiler's time."""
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
    if target == "atmega328p":
        return avr.link(built, [entry]).flash
    if target in CORES and family == "gcc":
        return find_toolchain(target, family).link([built], [entry]).flash
    # lld itself, which starts far sooner than zig's copy of it.
    output, starts = built.with_suffix(".elf"), {"flash_start": FLASH_START, "ram_start": RAM_START}
    command = ["ld.lld", "--threads=1", "--gc-sections", f"--entry={entry}", "-T", HARNESS / "bare.ld"]
    command += [f"--defsym={name}={start}" for name, start in starts.items()]
    run("Linking", [*command, built, "-o", output])
    return read_elf(output).flash
