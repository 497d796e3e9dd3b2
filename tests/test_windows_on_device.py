"""Generated code turns samples into the desktop's features and classes, one sample at a time."""

import json
from dataclasses import replace

import numpy as np
import pytest

import needs
from building import STRICT, in_32_bit_micropython, run
from linked_sizes import COMPILERS, linked_sizes, need_compilers
from pty_board import Board
from rulebit_codegen import LAYOUTS, flash_bytes, generate, window_bytes, write
from rulebit_device import emulation, on_host, serial_sketch
from rulebit_device.arduino import flash_arduino
from rulebit_device.arduino_tools import BuilderAndAvrdude
from rulebit_device.emulation import TARGETS, emulate
from rulebit_device.micropython_board import flash_micropython
from rulebit_device.streams import probe_stream
from rulebit_trainer import scoring
from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.features import feature_codes, window_ends
from rulebit_trainer.window import MAX_SIZE
from simulated_uno import simulated_uno
from window_models import KINDS, shaped_window_model, window_model

TOOLS = {"atmega328p": "avr-gcc", "micropython": "micropython"}


def emulated(model, target, layout=None):
    needs.tool(TOOLS.get(target, "gcc"))
    size, channels = model.window.size, len(model.window.channels)
    recordings = np.repeat([0, 1, 0], [size + 30, size - 1, size])
    codes = np.random.default_rng(0).integers(-300, 300, (len(recordings), channels))
    result = emulate(model, (codes + np.arange(channels)) / 4, target, layout, recordings)
    features = feature_codes(model.window, codes, window_ends(recordings, size, model.window.step))
    return result, scoring.predict(model, features).tolist()


MODEL = window_model(channels=4, used=[*range(10), *range(20, 40)], seed=1)


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_agrees_after_every_sample(target):
    model = replace(MODEL, target=target)
    result, expected = emulated(model, target)
    assert result.first_disagreement is None
    assert result.predicted.tolist() == expected and len(set(expected)) > 1
    assert result.state_bytes == window_bytes(model) == 4 + 2 * 21 * 3
    assert not result.ram and (result.flash or 0) <= flash_bytes(model)
    assert (result.mean_instructions or result.mean_cycles or 9999) > 21 * 3 * 10


def with_offsets(model, level):
    features = tuple(replace(each, offset=level - 999 - each.offset) for each in model.window.features)
    return replace(model, window=replace(model.window, features=features))


SHAPES = {
    **{kind: window_model(8, 11, 2, [kind], used=[1]) for kind in KINDS},
    "far offsets": with_offsets(window_model(64, 3, 1, ["mean", "difference"], shift=0), 2**21),
    "no rules": window_model(used=[]),
    "longest": window_model(MAX_SIZE, 9000, 1, used=[0, 4, 5, 6, 7, 8], shift=14),
    "wide ring": window_model(1025, 10, 65, ["slope"], shift=10),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_agrees_without_overflow(shape, monkeypatch):
    monkeypatch.setattr(on_host, "FLAGS", ["-fsanitize=undefined", "-fno-sanitize-recover"])
    for target in ("host", "micropython"):
        assert emulated(SHAPES[shape], target)[0].first_disagreement is None


def test_the_c_has_no_warning_in_c_or_cpp(tmp_path):
    for number, model in enumerate([MODEL, *SHAPES.values()]):
        write(model, tmp_path, name=f"m{number}", layout=LAYOUTS[number % 3])
    (tmp_path / "all.c").write_text("".join(f'#include "{path.name}"\n' for path in tmp_path.glob("m*.c")))
    for compiler in (["gcc", "-std=c99", "-O2"], ["clang", "-xc++", "-std=c++11"]):
        run(*compiler, *STRICT, "-c", "all.c", folder=tmp_path)


def test_sums_beyond_16_bits_are_right_on_an_avr():
    assert emulated(window_model(600, 100, 1, shift=11), "atmega328p")[0].first_disagreement is None


def test_a_window_that_outgrows_an_avr_is_refused():
    with pytest.raises(InputError, match="shorter --window"):
        emulated(window_model(400, 100), "atmega328p")


def tampered(old, new):
    return lambda *given, **named: {
        file: text.replace(old, new) for file, text in generate(*given, **named).items()
    }


@pytest.mark.parametrize(
    ("old", "new", "call"),
    [("window->count = 0;", "", "push"), ("int32_t deviation", "int16_t deviation", "features")],
)
def test_emulate_sees_a_fault(old, new, call, monkeypatch):
    monkeypatch.setattr(emulation, "generate", tampered(old, new))
    result, _ = emulated(MODEL, "host")
    assert result.disagreements and result.first_disagreement.startswith(call)


def test_emulate_needs_a_whole_window():
    with pytest.raises(InputError, match="at least 21 samples"):
        emulate(MODEL, np.zeros((40, 4)), "host", recordings=np.arange(40) // 20)


@pytest.mark.parametrize("target", COMPILERS)
def test_flash_bytes_bounds_push(target):
    need_compilers(target)
    models = [replace(each, target=target) for each in (MODEL, shaped_window_model(1000))]
    for family in COMPILERS[target]:
        for model, linked in zip(models, linked_sizes(models, family, "push"), strict=True):
            assert linked <= flash_bytes(model), family


def test_push_allocates_nothing_with_31_bit_integers(tmp_path):
    model = window_model(MAX_SIZE, MAX_SIZE, 1, shift=0)
    stream = probe_stream(model.window, 4 * MAX_SIZE)
    stream = stream[stream.recordings[2].start :]
    write(model, tmp_path, "micropython", "rules")
    # The harness calls model.predict on each row.
    (tmp_path / "model.py").write_text(
        "import rules\nwindow = rules.Window()\ndef predict(row):\n    return rules.push(window, row)\n"
    )
    (tmp_path / "rows.json").write_text(json.dumps(stream.samples.tolist()))
    report = json.loads(in_32_bit_micropython(tmp_path))
    assert report["lock_stops_31_bits"] and len(stream.ends) == 2
    assert report["predicted"] == stream.expected(model).labels.tolist()


def test_a_package_s_example_prints_the_class_of_a_window(tmp_path):
    write(MODEL, tmp_path, "cmake")
    run("gcc", *STRICT, "-Isrc", "src/model.c", "examples/classify.c", "-o", "example", folder=tmp_path)
    (label,) = scoring.predict(MODEL, feature_codes(MODEL.window, np.full((21, 4), 3), np.array([20])))
    assert run(tmp_path / "example", folder=tmp_path) == f"{MODEL.classes[label]}\n"


def test_an_image_is_refused():
    with pytest.raises(InputError, match="windows of samples"):
        generate(MODEL, "image")


SMALL = window_model(6, 2, 2, used=[0, 4, 7, 16, 18])


def test_a_micropython_board_is_checked_sample_by_sample(tmp_path, monkeypatch):
    board = Board(tmp_path)
    with board.plug_in():
        assert flash_micropython(SMALL, port=board.port).microseconds > 0
    monkeypatch.setattr("rulebit_device.micropython_board.generate", tampered("crossings += 1", "pass"))
    with board.plug_in(), pytest.raises(DeviceError, match=r"after the sample.*old model is untouched"):
        flash_micropython(SMALL, port=board.port)


def test_an_uno_takes_one_sample_a_line(tmp_path, monkeypatch):
    tools = needs.tool("arduino-builder"), needs.tool("avrdude")
    monkeypatch.setattr("rulebit_device.arduino.find_tools", lambda fqbn: BuilderAndAvrdude(*tools, fqbn))
    monkeypatch.setattr("rulebit_device.arduino._VECTORS", 5)
    (label,) = scoring.predict(SMALL, feature_codes(SMALL.window, np.tile([6, -9], (6, 1)), np.array([5])))
    with simulated_uno(tmp_path) as port:
        assert flash_arduino(SMALL, board="uno", port=port, name="pump", confirm=bool).microseconds > 0
        with serial_sketch.open_port(port) as link:
            answers = []
            for line in ["9,9", "start", "1", *["1.5,-2"] * 6]:
                link.write(f"{line}\r\n".encode())
                answers.append(link.read_until().decode().strip())
            assert answers == ["", "started", "error: column 2 is absent", *[""] * 5, SMALL.classes[label]]
            # The board is in the middle of a recording, and the check expects a new one.
            with pytest.raises(DeviceError, match="disagree after the sample"):
                serial_sketch._check_pushes(link, serial_sketch.check_recordings(SMALL)[1:])
