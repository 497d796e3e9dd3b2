"""Runs on the board, from its RAM: inspects files, tries a staged model, and moves it into place."""
# ruff: noqa: PTH102, PTH104, PTH106, PTH107, PTH109, PTH116, PTH123, PTH208
# mypy: disable-error-code="attr-defined, name-defined"

import gc
import os
import sys
import time

STAGE = ".rulebit-staging"


def describe() -> tuple:
    about = sys.implementation
    return about.name, about.version[:3], getattr(about, "_machine", sys.platform), getattr(about, "_mpy", 0)


def _kind(path: str) -> int:
    """0 for nothing, 4 for a folder, 8 for a file."""
    try:
        return os.stat(path)[0] >> 12
    except OSError:
        return 0


def _library() -> str:
    """The folder that import searches after this one, if the two share a file system."""
    here = os.getcwd().rstrip("/")
    return "lib/" if here + "/lib" in sys.path or "lib" in sys.path else ""


def _copies(folder: str, name: str) -> list:
    """Import prefers the later to the earlier, so removing them in order never uncovers a stale one."""
    return [folder + name + ending for ending in (".mpy", ".py") if _kind(folder + name + ending)]


def _remove(paths: list) -> None:
    for path in paths:
        os.remove(path)


def heads(name: str, size: int) -> dict:
    found = {}
    for folder in ("", _library()):
        for module in (name, name + "_viper"):
            for path in _copies(folder, module):
                found[path] = b""
                if _kind(path) == 8:
                    with open(path, "rb") as file:
                        found[path] = file.read(size)
            if _kind(folder + module) == 4:
                found[folder + module] = b""
    return found


def drop_stage() -> None:
    if _kind(STAGE):
        _remove([STAGE + "/" + file for file in os.listdir(STAGE)])
        os.rmdir(STAGE)


def new_stage() -> str:
    drop_stage()
    os.mkdir(STAGE)
    return STAGE


def unstage(file: str) -> None:
    os.remove(STAGE + "/" + file)


def load(name: str, staged: bool) -> tuple:
    """Import the model, and return whether it runs viper code, and the heap left."""
    global model
    for module in (name, name + "_viper"):  # boot.py may have imported the old one
        sys.modules.pop(module, None)
    if staged:
        sys.path.clear()
        sys.path.append(STAGE)
    gc.collect()
    model = __import__(name)
    if not hasattr(model, "FINGERPRINT"):
        raise ImportError("the firmware has its own module of that name; choose another --name")
    gc.collect()
    return model.VIPER, gc.mem_free()


def answer(rows: list) -> tuple:
    """Each row's class and scores, and the microseconds that predict took on them all."""
    predict = model.predict
    start = time.ticks_us()
    for x in rows:
        predict(x)
    microseconds = time.ticks_diff(time.ticks_us(), start)
    return [(predict(x), model.scores(x, [-1] * model.N_CLASSES)) for x in rows], microseconds


def push(samples: list, is_new: bool) -> tuple:
    """Each push's result, with the features if a window ends, and those pushes' microseconds."""
    global window
    if "window" not in globals():
        window = model.Window()
    elif is_new:
        model.start(window)
    answers, times = [], []
    for sample in samples:
        start = time.ticks_us()
        label = model.push(window, sample)
        microseconds = time.ticks_diff(time.ticks_us(), start)
        answers.append([label])
        if label != model.WAITING:
            answers[-1] += model.features(window, [0] * model.N_INPUTS)
            times.append(microseconds)
    return answers, times


def install(name: str, file: str, viper_file: str) -> None:
    """After every step, `import name` finds the whole old model or the whole new one.

    A module ignores a viper file that is not its own, so the two need not change together.
    """
    library = _library()
    if library and _copies("", name):
        _replace_by_way_of(library, name, file)
    else:
        os.rename(STAGE + "/" + file, file)
    for folder in (library, ""):
        _remove([path for path in _copies(folder, name) if path != file])
        _remove(_copies(folder, name + "_viper"))
    if viper_file:
        os.rename(STAGE + "/" + viper_file, viper_file)
    drop_stage()
    if hasattr(os, "sync"):
        os.sync()


def _replace_by_way_of(library: str, name: str, file: str) -> None:
    """FAT renames over a file by deleting it first. So the new model waits where import looks next."""
    folder = library[:-1]
    made = not _kind(folder)
    if made:
        os.mkdir(folder)
    _remove(_copies(library, name))
    os.rename(STAGE + "/" + file, library + file)
    _remove(_copies("", name))
    os.rename(library + file, file)
    if made:
        os.rmdir(folder)
