"""The two sets of programs that build and upload a sketch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rulebit_trainer.errors import InputError

from .tools import first_on_path, run

Properties = Mapping[str, str]  # a board's, as in the core's boards.txt


@dataclass(frozen=True)
class ArduinoCli:
    name: ClassVar[str] = "arduino-cli"
    program: str
    fqbn: str

    def properties(self, sketch: Path, build: Path) -> Properties:
        return _parse(self._compile(f"Looking up {self.fqbn}", sketch, build, "--show-properties"))

    def compile(self, sketch: Path, build: Path) -> str:
        return self._compile(f"Building for {self.fqbn}", sketch, build)

    def upload(self, sketch: Path, build: Path, port: str, properties: Properties) -> None:
        options = ["--fqbn", self.fqbn, "--port", port, "--input-dir", str(build), "--verify"]
        run(f"Uploading to {port}", [self.program, "upload", *options, sketch.parent])

    def _compile(self, what: str, sketch: Path, build: Path, *options: str) -> str:
        command = [self.program, "compile", "--fqbn", self.fqbn, "--build-path", str(build), *options]
        return run(what, [*command, sketch.parent])


@dataclass(frozen=True)
class BuilderAndAvrdude:
    name: ClassVar[str] = "arduino-builder and avrdude"
    builder: str
    avrdude: str
    fqbn: str

    def properties(self, sketch: Path, build: Path) -> Properties:
        properties = _parse(self._build(f"Looking up {self.fqbn}", sketch, build, "-dump-prefs"))
        has_own_usb = properties.get("upload.use_1200bps_touch") == "true"
        if has_own_usb or not {"build.mcu", "upload.protocol", "upload.speed"} <= properties.keys():
            raise InputError(
                f"avrdude alone cannot upload to {self.fqbn}. Give the board's options too, "
                "as in arduino:avr:nano:cpu=atmega328, or install arduino-cli."
            )
        return properties

    def compile(self, sketch: Path, build: Path) -> str:
        # The core uses DECIMAL_DIG, which avr-gcc 5 does not define in C++.
        digits = "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
        return self._build(f"Building for {self.fqbn}", sketch, build, "-compile", digits)

    def upload(self, sketch: Path, build: Path, port: str, properties: Properties) -> None:
        chip, protocol, speed = (properties[key] for key in ("build.mcu", "upload.protocol", "upload.speed"))
        options = ["-q", "-q", "-p", chip, "-c", protocol, "-P", port, "-b", speed, "-D"]
        run(f"Uploading to {port}", [self.avrdude, *options, "-U", f"flash:w:{sketch.name}.hex:i"], build)

    def _build(self, what: str, sketch: Path, build: Path, *options: str) -> str:
        programs = Path(self.builder).resolve().parent
        share = programs.parent / "share"
        folders = [f"-hardware={share / each}" for each in ("arduino/hardware", "arduino-builder")]
        folders += [f"-tools={programs}", f"-build-path={build}"]
        return run(what, [self.builder, *options, *folders, f"-fqbn={self.fqbn}", sketch])


def find_tools(fqbn: str) -> ArduinoCli | BuilderAndAvrdude:
    if cli := first_on_path(["arduino-cli"]):
        return ArduinoCli(cli, fqbn)
    if (builder := first_on_path(["arduino-builder"])) and (avrdude := first_on_path(["avrdude"])):
        return BuilderAndAvrdude(builder, avrdude, fqbn)
    raise InputError(
        "Flashing an Arduino needs arduino-cli on PATH, "
        "or Debian's packages arduino-builder, arduino-core-avr and avrdude."
    )


def _parse(lines: str) -> Properties:
    return dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)
