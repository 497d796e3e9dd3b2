"""The real mpremote flashes a real MicroPython over a pty, on real FAT and littlefs images."""

import os
import pty
import sys
import threading
import time
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from serial.tools import list_ports

from command import run, run_json
from pty_board import Board
from random_models import random_model
from rulebit_codegen import generate
from rulebit_device import micropython_board
from rulebit_device.micropython_board import circuitpython, compiling, flashing, link
from rulebit_device.vectors import check_vectors
from rulebit_trainer.model_file import save_model
from rulebit_trainer.scoring import scores

OLD, NEW = random_model(1), random_model(2, rules=30)
ROWS = np.concatenate([check_vectors(OLD, 8), check_vectors(NEW, 8)])
MAIN = b"print('mine')\n"
ASK = f"import model\nprint([model.scores(x, [0] * 3) for x in {ROWS.tolist()}])"


@pytest.fixture(autouse=True)
def no_real_boards(monkeypatch):
    monkeypatch.setattr(list_ports, "comports", list)
    monkeypatch.setattr(circuitpython, "drives", dict)


@pytest.fixture
def new(tmp_path):
    save_model(NEW, tmp_path / "new.json")
    return tmp_path / "new.json"


@pytest.fixture
def board(tmp_path):
    return with_old_model(Board(tmp_path))


def sources(model):
    """The files that `flash` sends."""
    return [(file, text) for file, text in generate(model, "micropython").items() if "fired" not in file]


def with_old_model(board):
    board.write("main.py", MAIN)
    for file, text in sources(OLD):
        board.write(file, text.encode())
    return board


def answering(board):
    answers = board.run(ASK)
    (which,) = [name for name, m in (("old", OLD), ("new", NEW)) if scores(m, ROWS).tolist() == answers]
    return which


def flash(board, model, *options, **link_faults):
    with board.plug_in(**link_faults):
        return run_json("flash", model, "--port", board.port, *options)


def fails(board, model, message, code=1, **link_faults):
    with board.plug_in(**link_faults):
        result = run("flash", model, "--port", board.port, code=code)
    assert message in result.stderr
    assert result.stdout == ""


def fails_and_changes_nothing(board, model, message, **options):
    before = board.files()
    fails(board, model, message, **options)
    assert board.files() == before
    assert answering(board) == "old"


@pytest.mark.parametrize(
    ("file_system", "layout"), [("VfsFat", "masks"), ("VfsLfs2", "lists"), ("VfsFat", "branches")]
)
def test_viper_replaces_stale_source_and_nothing_else(tmp_path, new, file_system, layout):
    board = with_old_model(Board(tmp_path, file_system))
    board.boot = "import model"
    result = flash(board, new, "--layout", layout)
    files = board.files()
    assert files.pop("main.py") == MAIN
    assert {file: len(data) for file, data in files.items()} == result["files"]
    assert set(files) == {"model.mpy", "model_viper.mpy"}
    assert (result["form"], result["vectors"]) == ("viper", 200)
    assert result["microseconds"] > 0 and 0 < result["free_heap"] < 128 * 1024
    assert answering(board) == "new"


def test_a_model_without_rules_replaces_a_compiled_one(board, new, tmp_path):
    flash(board, new)
    save_model(random_model(rules=0), tmp_path / "empty.json")
    assert flash(board, tmp_path / "empty.json")["form"] == "bytecode"
    assert set(board.files()) == {"main.py", "model.mpy"}


@pytest.mark.parametrize("path", ["model.py", "model.mpy", "model_viper.py", "lib/model.py", "model/x.py"])
def test_a_users_file_is_neither_replaced_nor_hidden(tmp_path, new, path):
    board = Board(tmp_path)
    if "/" in path:
        board.run(f"os.mkdir({path.split('/')[0]!r})")
    board.write(path, b"x = 1\n")
    before = board.files()
    fails(board, new, "which rulebit did not write", code=2)
    assert board.files() == before


@pytest.mark.parametrize("chatter", [b"", b"23.5,1013\r\n"])
def test_a_port_without_a_prompt(new, monkeypatch, chatter):
    monkeypatch.setattr(link, "TIMEOUT", 0.3)
    far, near = pty.openpty()
    done = threading.Event()

    def talk():
        while not done.wait(0.02):
            os.write(far, chatter)

    talker = threading.Thread(target=talk)
    talker.start()
    try:
        result = run("flash", new, "--port", os.ttyname(near), code=1)
    finally:
        done.set()
        talker.join()
        os.close(far)
        os.close(near)
    assert "No MicroPython prompt" in result.stderr and "0.3 seconds" in result.stderr
    assert result.stdout == ""


def test_a_busy_port_and_a_missing_one(board, new, tmp_path):
    with board.plug_in(), serial.Serial(board.port, exclusive=True):
        assert "is busy" in run("flash", new, "--port", board.port, code=1).stderr
    assert board.received == 0 and answering(board) == "old"
    assert "There is no port" in run("flash", new, "--port", tmp_path / "tty", code=1).stderr


def test_a_link_cut_anywhere_leaves_a_model_and_the_next_flash_tidies_up(board, new):
    image = board.image.read_bytes()
    flash(board, new)
    tidy, seen = board.files(), []
    for cut_at in np.linspace(100, board.received - 100, 9).astype(int):
        board.image.write_bytes(image)
        with board.plug_in(cut_at):
            message = run("flash", new, "--port", board.port, code=1).stderr
        seen.append(answering(board))
        assert "Lost the link" in message
        assert seen[-1] == "old" or "either the old model or the new" in message
        if len(seen) == 3:
            assert ".rulebit-staging" in board.files()
            flash(board, new)
            assert board.files() == tidy
    assert seen == sorted(seen, reverse=True) and set(seen) == {"old", "new"}


def test_a_board_that_falls_silent_in_the_copy(board, new, monkeypatch):
    monkeypatch.setattr(link, "TIMEOUT", 2)
    fails(board, new, "gave none in 2 seconds", cut_at=5000, quietly=True)
    assert ".rulebit-staging" in board.files() and answering(board) == "old"


@pytest.mark.parametrize("file_system", ["VfsFat", "VfsLfs2"])
def test_a_power_cut_at_every_write_of_the_swap_leaves_a_model(tmp_path, file_system):
    board = with_old_model(Board(tmp_path, file_system))
    agent = link._AGENT.read_text()

    def stage(model):
        board.run(f"{agent}\nnew_stage()")
        for source in sources(model):
            forms = compiling.viper_forms if "viper" in source[0] else compiling.module_forms
            file, data = next(forms(*source, board.run("print(sys.implementation._mpy)")))
            board.write(f".rulebit-staging/{file}", data)

    install = "install('model', 'model.mpy', 'model_viper.mpy')"
    stage(OLD)
    board.run(f"{agent}\n{install}")
    stage(NEW)
    image, seen, finished = board.image.read_bytes(), [], False
    while not finished:
        board.image.write_bytes(image)
        finished = board.run(f"{agent}\nflash.writes_left = {len(seen)}\n{install}\nprint(True)")
        seen.append(answering(board))
    assert seen == sorted(seen, reverse=True) and set(seen) == {"old", "new"}


@pytest.mark.parametrize(("file_system", "free_blocks"), [("VfsFat", 0), ("VfsFat", 3), ("VfsLfs2", 4)])
def test_a_full_file_system(tmp_path, new, file_system, free_blocks):
    board = with_old_model(Board(tmp_path, file_system, blocks=120))
    board.run(
        f"while os.statvfs('/')[3] > {free_blocks}:\n with open('log', 'ab') as file: file.write(bytes(256))"
    )
    free = board.run("print(os.statvfs('/')[3])")
    fails_and_changes_nothing(board, new, "file system is full")
    assert board.run("print(os.statvfs('/')[3])") == free


def test_the_desktops_own_time_is_not_held_against_the_board_and_its_program_restarts(board, monkeypatch):
    sent, restarted = bytearray(), threading.Event()

    def watch(data):
        sent.extend(data)
        if sent.endswith(b"\x02\x04"):  # leave the raw REPL, and reset
            restarted.set()
        return data

    with board.plug_in(damage=watch):
        to_board = link.Link(board.port)
        to_board.reset()
        monkeypatch.setattr(link, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 3600))
        assert to_board.call("describe")[0] == "micropython"
        to_board.close()
        assert restarted.wait(10)


def test_a_damaged_copy(board, new):
    def damage(data):
        return data.replace(b"rulebit:model", b"rulebit:mode1")

    fails_and_changes_nothing(board, new, "arrived damaged", damage=damage)


def test_a_model_that_answers_wrongly(board, new, monkeypatch):
    monkeypatch.setattr(micropython_board, "generate", lambda _, *options: generate(OLD, *options))
    fails_and_changes_nothing(board, new, "disagrees with the desktop")


def test_a_model_too_large_for_the_heap(board, tmp_path):
    save_model(random_model(rules=900, cuts=300), tmp_path / "large.json")
    board.boot = (
        "import gc\ngc.collect()\nhog = [bytes(2000) for _ in range((gc.mem_free() - 24000) // 2000)]"
    )
    fails_and_changes_nothing(board, tmp_path / "large.json", "too little memory")


def test_a_refused_mpy_version_is_named_and_source_goes_instead(board, new, monkeypatch):
    flash(board, new)
    compiled = compiling._compiled
    monkeypatch.setattr(compiling, "_compiled", lambda file, text, _: compiled(file, text, ["-b", "5"]))
    with board.plug_in():
        assert "incompatible .mpy" in run("flash", new, "--port", board.port).stderr
    assert set(board.files()) == {"main.py", "model.py", "model_viper.py"}
    assert answering(board) == "new"


def test_a_board_that_loads_no_viper_gets_bytecode(board, new, monkeypatch):
    def for_a_pico(file, source, mpy):
        return [next(compiling.viper_forms(file, source, 6 | 3 << 8 | 4 << 10))]

    monkeypatch.setattr(flashing, "viper_forms", for_a_pico)
    assert flash(board, new)["form"] == "bytecode"
    assert set(board.files()) == {"main.py", "model.mpy"} and answering(board) == "new"


def test_discovery_takes_the_only_usb_port_and_never_guesses(board, new, monkeypatch):
    assert "Found no board" in run("flash", new, code=2).stderr

    @dataclass(order=True)
    class Port:
        device: str
        vid: int | None = 1
        description: str = "Board"

    with board.plug_in():
        other = str(new.parent / "other")
        monkeypatch.setattr(list_ports, "comports", lambda: [Port(board.port), Port(other)])
        message = run("flash", new, code=2).stderr
        assert all(part in message for part in ("--port", board.port, other)) and board.received == 0
        monkeypatch.setattr(list_ports, "comports", lambda: [Port(board.port), Port(other, None)])
        printed = run("flash", new).stdout
    assert all(part in printed for part in (board.port, "time a call", "free heap"))


def test_a_circuitpython_drive_gets_the_plain_module(tmp_path, new):
    drive = tmp_path / "CIRCUITPY"
    drive.mkdir()
    assert "no CircuitPython drive" in run("flash", new, "--port", drive, code=2).stderr
    (drive / "boot_out.txt").write_text("Adafruit CircuitPython 9.2.1 on 2024-11-20; Pico with rp2040\n")
    (drive / "mine.py").write_bytes(MAIN)
    run("flash", new, "--port", drive, "--name", "mine", code=2)
    for file, text in sources(OLD):
        (drive / file).write_text(text)
    assert "none run" in run("flash", new, "--port", drive).stdout
    assert {path.name for path in drive.iterdir()} == {"boot_out.txt", "mine.py", "model.py"}
    assert (drive / "model.py").read_text() == generate(NEW, "micropython")["model.py"]
    assert (drive / "mine.py").read_bytes() == MAIN


def test_an_arduino_is_flashed_only_after_a_yes(new, monkeypatch):
    @dataclass
    class Asked:
        agreed: bool

    def flash_arduino(model, *, board, port, name, layout, confirm):
        return Asked(confirm("This replaces the program."))

    monkeypatch.setitem(sys.modules, "rulebit_device.arduino", SimpleNamespace(flash_arduino=flash_arduino))
    refused = run("flash", new, "--board", "uno", code=2, stdin="y\n").stderr
    assert "This replaces the program." in refused and "--yes" in refused
    assert run_json("flash", new, "--board", "uno", "--yes") == {"agreed": True}
