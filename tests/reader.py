"""Someone who follows a page of the manual, block by block, in a folder that holds examples/."""

import io
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from functools import cache, cached_property
from pathlib import Path

import pytest

import building
import manual
import needs
from command import PUMP, run
from pty_board import Board
from rulebit_device.arduino_tools import BuilderAndAvrdude
from rulebit_device.serial_sketch import open_port
from simulated_uno import simulated_uno

SNIPPETS = Path(__file__).parent / "snippets"
# Commands in shell blocks that a reader passes over, and why.
PASSED_OVER = {
    "pip install": "needs a registry; test_docs_prose.py checks the extras, and test_install.py installs",
    "pytest": "is this suite",
    "python benchmarks/": "takes minutes; test_docs_benchmarks.py runs it cut down",
}


@cache
def trained(*arguments):
    """A model file's bytes and what `train` printed. Many pages start with the same training."""
    with tempfile.TemporaryDirectory() as folder:
        printed = run("train", *arguments, "-o", Path(folder, "model.json")).stdout
        return Path(folder, "model.json").read_bytes(), printed


class Reader(ExitStack):
    """Each public method takes the code of one kind of block. Works in the current folder."""

    def __init__(self, monkeypatch):
        super().__init__()
        self._patch, self._names, self._printed, self._uno = monkeypatch, {}, "", None
        shutil.copytree(PUMP.parent, "examples", ignore=shutil.ignore_patterns("out", "src"))
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(self, block):
        if not block.kind or not hasattr(self, method := block.kind.replace(" ", "_")):
            pytest.fail(f"{block.place}: no test runs this block. Fence it as a kind that Reader has.")
        try:
            getattr(self, method)(block.code)
        except Exception as error:
            error.add_note(f"In the block at {block.place}")
            raise

    def sh(self, script):
        for words in manual.commands(script):
            if shlex.join(words).startswith(tuple(PASSED_OVER)):
                continue
            words = [re.sub("^~/", "home/", word) for word in words]
            if words[-2:-1] in ([">"], [">>"]):
                with Path(words[-1]).open("w" if words[-2] == ">" else "a", encoding="utf-8") as file:
                    file.write(self._command(*words[:-2]))
            else:
                self._printed = self._command(*words)

    def python(self, code):
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, self._names)
        self._printed = printed.getvalue()

    def python_micropython(self, code):
        """Runs beside the module that it imports."""
        module = self._newest(re.search(r"^import (\w+)", code, re.M)[1] + ".py")
        self._printed = building.run("micropython", "-c", code, folder=module.parent)

    def c(self, code):
        """Builds and runs it with the model's code. A call of stop_the_... must be reached."""
        name = re.search(r"(\w+)_(?:encode|predict)\(", code)[1]
        folder = self._newest(f"{name}.h").parent
        Path("snippet.inc").write_text(code, encoding="utf-8")
        frame = SNIPPETS / ("samples.c" if "on_sample" in code else "statements.c")
        sources = [frame, *folder.glob(f"{name}.c"), *folder.glob("rulebit_image.c")]
        flags = ["-std=c99", *building.STRICT, "-Wno-unused", "-I.", f"-I{folder}", "-include", f"{name}.h"]
        building.run("cc", *flags, *sources, "-o", "snippet", folder=".")
        self._printed = building.run("./snippet", *self._c_arguments(frame, folder / name), folder=".")
        assert ("stopped" in self._printed) == ("stop_the_" in code)

    def cmake(self, code):
        shutil.copy(SNIPPETS / "firmware.c", ".")
        start = "cmake_minimum_required(VERSION 3.13)\nproject(own C)\nadd_executable(firmware firmware.c)\n"
        Path("CMakeLists.txt").write_text(start + code)
        self.sh("cmake -B build && cmake --build build")
        building.run("build/firmware", folder=".")

    def json(self, text):
        json.loads(text)

    def text_output(self, shown):
        """The end of what the block before it printed."""
        assert self._printed.splitlines()[-shown.count("\n") :] == shown.splitlines(), (
            f"printed:\n{self._printed}"
        )

    def text_serial(self, dialogue):
        """Lines sent to the Uno, each followed by its answer."""
        lines = dialogue.splitlines()
        with open_port(self._uno) as link:
            for sent, answer in zip(lines[::2], lines[1::2], strict=True):
                link.write(f"{sent}\n".encode())
                assert link.read_until().decode().rstrip() == answer

    def text_rules(self, shown):
        """Rules for the pump, whose figures are true of its table."""
        self.sh("rulebit train examples/pump.csv --flash 512 -o shown.json")
        Path("shown.txt").write_text(re.sub("#.*", "", shown), encoding="utf-8")
        run("edit", "shown.json", "shown.txt", "--data", PUMP, "-o", "counted.json")
        assert set(shown.splitlines()) <= set(run("rules", "counted.json").stdout.splitlines())

    def _command(self, program, *arguments):
        if program == "rulebit":
            special = {"train": self._train, "flash": self._flash}.get(arguments[0])
            return special(*arguments[1:]) if special else run(*arguments).stdout
        if program == "mpremote":
            with self._board.plug_in():
                return building.run(program, "connect", self._board.port, *arguments, folder=".")
        if program == "make":  # that of examples/bare_c
            needs.tool("arm-none-eabi-gcc")
            needs.tool("qemu-system-arm")
            arguments = "--no-print-directory", *arguments
        assert program in ("make", "cmake", "echo"), f"no test runs {program}"
        return building.run(program, *arguments, folder=".")

    def _train(self, *arguments):
        at = arguments.index("-o")
        output, rest = Path(arguments[at + 1]), arguments[:at] + arguments[at + 2 :]
        if any(Path(word).exists() and not word.startswith("examples/") for word in rest):
            return run("train", *arguments).stdout
        model, printed = trained(*rest)
        output.parent.mkdir(exist_ok=True)
        output.write_bytes(model)
        return printed

    def _flash(self, *arguments):
        """Always names a simulated board's port, so that a real one on USB is never found."""
        if "--board" not in arguments:
            with self._board.plug_in():
                return run("flash", *arguments, "--port", self._board.port).stdout
        tools = needs.tool("arduino-builder"), needs.tool("avrdude")
        self._patch.setattr("rulebit_device.arduino.find_tools", lambda fqbn: BuilderAndAvrdude(*tools, fqbn))
        self._uno = self.enter_context(simulated_uno(Path.cwd()))
        return run("flash", *arguments, "--port", self._uno, "--yes").stdout

    @cached_property
    def _board(self):
        return Board(Path.cwd())

    @staticmethod
    def _newest(name):
        written = sorted(Path().rglob(name), key=lambda path: path.stat().st_mtime)
        assert written, f"no earlier block on the page writes {name}"
        return written[-1]

    @staticmethod
    def _c_arguments(frame, stem):
        return (
            ["examples/motor.csv"] if frame.name == "samples.c" else [*stem.parent.glob(f"{stem.name}.bin")]
        )
