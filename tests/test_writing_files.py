"""A set of files is replaced whole or not at all, under real kills and real failures."""

import os
import pickle
import signal
import subprocess
import sys
from functools import partial

import pytest

from needs import ROOT
from rulebit_codegen import write
from rulebit_trainer import file_swap
from rulebit_trainer.errors import InputError
from rulebit_trainer.files import write_files
from rulebit_trainer.model_file import load_model

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

NAMES = [f"{number}.c" for number in range(100)]
WRITE_NEW = f"""
from pathlib import Path
from rulebit_trainer.files import write_files
write_files({{Path(name): "new" for name in {NAMES}}})
"""


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def fill(folder, names):
    for name in names:
        (folder / name).write_text("old")
    return contents(folder)


@pytest.mark.parametrize(("stop", "moment"), [("SIGKILL", ".new"), ("SIGKILL", ".old"), ("SIGINT", ".new")])
def test_a_kill_midway_leaves_a_whole_set(tmp_path, stop, moment):
    before = fill(tmp_path, [*NAMES, "main.c"])
    command, pipe = [sys.executable, "-c", WRITE_NEW], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdout=pipe, start_new_session=True) as process:
        while (tmp_path / NAMES[0]).exists() and not any(tmp_path.glob(f".*{moment}")):
            if process.poll() is not None:
                break
        else:
            os.killpg(process.pid, getattr(signal, stop))
        process.stdout.read()  # ends when the process that writes has ended too
    assert contents(tmp_path) == before | dict.fromkeys(NAMES, "new")


def test_a_set_that_arrives_in_part_is_not_written(tmp_path):
    before = fill(tmp_path, NAMES[:2])
    message = pickle.dumps({tmp_path / name: b"new" for name in before})
    subprocess.run([sys.executable, "-I", file_swap.__file__], input=message[:-9], capture_output=True)
    assert contents(tmp_path) == before


def test_a_failed_rename_brings_the_old_files_back(tmp_path):
    before = fill(tmp_path, ["a.h", "a.c"])
    names = ["a.h", "b.h", "src/deep/b.c", "src", "a.c"]  # no file can replace the folder `src`
    with pytest.raises(InputError, match=r"Cannot write .*src: Is a directory"):
        write_files({tmp_path / name: "new" for name in names})
    assert contents(tmp_path) == before


def test_a_disk_that_fills_leaves_the_generated_folder_as_it_was(tmp_path):
    model = ROOT / "tests" / "stored" / "model_v1.json"
    command = [sys.executable, "-B", "-m", "rulebit", "compile", model, "-o", tmp_path]
    write(load_model(model), tmp_path, layout="branches")
    before = contents(tmp_path)
    room = len(before["model.h"]) + 100  # so the second file fails
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    result = subprocess.run(command, preexec_fn=limit, capture_output=True)
    assert (result.returncode, contents(tmp_path)) == (2, before)
    assert b"model.c: File too large" in result.stderr


def test_a_link_is_followed(tmp_path):
    fill(tmp_path, ["real.json"])
    (tmp_path / "link.json").symlink_to("real.json")
    write_files({tmp_path / "link.json": "new"})
    assert contents(tmp_path) == {"real.json": "new", "link.json": "new"}
