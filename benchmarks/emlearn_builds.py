"""Train emlearn's trees, forests and nets on one set, link each for the target, and run it."""

import warnings
from collections.abc import Iterator
from contextlib import chdir
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from builds import EMLEARN_BUDGETS, README_FOREST, TARGET, TOLERANCE, Build, fastest
from datasets import sensor_split
from forests import Arrays, as_floats, as_int16, readme_forest
from rulebit_device.machine import Machine
from rulebit_device.toolchain import find_toolchain

with np.errstate():  # importing emlearn makes numpy raise on a harmless underflow
    import emlearn

TREE_LEAVES = (2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, 56, 64, 96, 128, 192, 256, 384, 512, 1024, 2048)
FOREST_LEAVES = {3: (8, 16, 32, 64, 256), 5: (8, 16, 32, 128), 10: (8, 16, 32, 64, 128, 512), 20: (32, 128)}
NET_WIDTHS = (4, 8, 16, 32, 64)

_GRID = {"criterion": "entropy", "random_state": 0}
_MOST_NODES = 1700  # 16 KB when loadable: 8 bytes each after 2.8 KB of code. Inline, they take 10 or more.
_MOST_LOADABLE_INPUTS, _MOST_LOADABLE_CLASSES = 127, 30  # emlearn's limits
_LOADABLE_FROM = 4096  # the smallest budget that its code fits in
_VOTING_SLACK = 1.0  # points by which emlearn's majority vote may beat scikit-learn's mean of probabilities
_SAMPLE = 25  # rows on which to count the instructions of builds too slow to be the fastest
_PREDICT = "model_predict"

LEFT_OUT = f"""\
Left out of emlearn's grid: repeats of a tree that stopped growing; `loadable` where `inline` fits in 4k;
builds too large for 16k (over {_MOST_NODES} nodes), unless near the readme forest's accuracy with fewer
comparisons than the fastest so far; nets other than the narrowest and the widest within 8k and within 16k."""


def emlearn_builds(data: Path, name: str) -> list[Build]:
    floats = as_floats(sensor_split(data, name))
    return [*_tree_builds(name, as_int16(floats)), *_net_builds(name, floats)]


def _grid() -> Iterator[tuple[str, Any]]:
    yield README_FOREST, readme_forest()
    for leaves in TREE_LEAVES:
        yield f"tree of {leaves} leaves", DecisionTreeClassifier(max_leaf_nodes=leaves, **_GRID)
    for trees, sizes in FOREST_LEAVES.items():
        for leaves in sizes:
            forest = RandomForestClassifier(trees, max_leaf_nodes=leaves, max_features=1 / 3, **_GRID)
            yield f"forest of {trees} x {leaves} leaves", forest


def _fitted_grid(rows: Arrays) -> Iterator[tuple[str, Any]]:
    """The grid, fitted. A series ends at the first model whose trees all stop short of their limit."""
    grown = set()
    for model, estimator in _grid():
        series, limit = getattr(estimator, "n_estimators", 1), estimator.max_leaf_nodes
        if series not in grown:
            yield model, estimator.fit(rows.train, rows.train_labels)
            if limit and all(tree.n_leaves < limit for tree in _trees(estimator)):
                grown.add(series)


def _tree_builds(name: str, rows: Arrays) -> list[Build]:
    builds: list[Build] = []
    comparisons: dict[str, float] = {}

    def may_be_fastest(model: str, estimator: Any) -> bool:
        goal = builds[0].accuracy
        near = 100 * estimator.score(rows.test, rows.test_labels) >= goal - TOLERANCE - _VOTING_SLACK
        return near and comparisons[model] < comparisons[fastest(pd.DataFrame(builds), goal).model]

    for model, estimator in _fitted_grid(rows):
        comparisons[model] = _comparisons(estimator, rows.test)
        inline = None
        if model == README_FOREST or _nodes(estimator) <= _MOST_NODES or may_be_fastest(model, estimator):
            inline = Build(name, model, "inline", *_measure_trees(estimator, "inline", rows))
            builds.append(inline)
        if _is_loadable(estimator) and (inline is None or inline.flash > _LOADABLE_FROM):
            builds.append(Build(name, model, "loadable", *_measure_trees(estimator, "loadable", rows)))
    return builds


def _trees(estimator: Any) -> list[Any]:
    return [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]


def _nodes(estimator: Any) -> int:
    return sum(tree.n_leaves - 1 for tree in _trees(estimator))


def _comparisons(estimator: Any, codes: NDArray[np.int16]) -> float:
    return sum(
        tree.decision_path(codes.astype(np.float32)).nnz / len(codes) - 1 for tree in _trees(estimator)
    )


def _is_loadable(estimator: Any) -> bool:
    return (
        _nodes(estimator) <= _MOST_NODES
        and estimator.n_features_in_ <= _MOST_LOADABLE_INPUTS
        and estimator.n_classes_ <= _MOST_LOADABLE_CLASSES
    )


def trees_in_c(estimator: Any, method: str) -> str:
    """emlearn truncates the cut of `x <= cut` and tests `x < cut`. Raising each cut first makes it exact."""
    estimator = deepcopy(estimator)
    for tree in _trees(estimator):
        tree.threshold[:] = np.floor(tree.threshold) + 1
    # Without predict_proba each tree has one caller, so the compiler inlines it.
    return emlearn.convert(estimator, method=method, dtype="int16_t").save(name="model", include_proba=False)


def _link(source: str, libc: str = "c") -> tuple[Machine, int]:
    toolchain = find_toolchain(TARGET)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.c"
        path.write_text(source, encoding="utf-8")
        image = toolchain.build(
            [path], [_PREDICT], include_dirs=[Path(emlearn.includedir)], libraries=[libc, "m", "gcc"]
        )
    return Machine(toolchain, image), image.flash


def _sampled_instructions(machine: Machine, rows: NDArray[Any]) -> float:
    sample = rows[:: 1 + len(rows) // _SAMPLE].copy()
    return float(machine.count(_PREDICT, sample, rows.shape[1])[1].mean())


def _accuracy(answers: NDArray[Any], rows: Arrays) -> float:
    return 100 * float(np.mean(answers == rows.test_labels))


def _measure_trees(estimator: Any, method: str, rows: Arrays) -> tuple[int, float, float]:
    """Flash, instructions and accuracy."""
    machine, flash = _link(trees_in_c(estimator, method))
    if method == "loadable":
        answers = machine.call(_PREDICT, rows.test, rows.test.shape[1])
        return flash, _sampled_instructions(machine, rows.test), _accuracy(answers, rows)
    answers, counts = machine.count(_PREDICT, rows.test, rows.test.shape[1])
    return flash, float(counts.mean()), _accuracy(answers, rows)


def _net_builds(name: str, floats: Arrays) -> list[Build]:
    scaler = StandardScaler().fit(floats.train)
    train, test = (
        scaler.transform(part).astype(np.float32, order="C") for part in (floats.train, floats.test)
    )
    rows = floats._replace(train=train, test=test)
    narrowest = _net_build(name, NET_WIDTHS[0], rows)

    classes = int(rows.train_labels.max()) + 1
    bytes_a_unit = 4 * (train.shape[1] + 1 + (classes if classes > 2 else 1))
    flash = {width: narrowest.flash + (width - NET_WIDTHS[0]) * bytes_a_unit for width in NET_WIDTHS[1:]}
    fitting = ([width for width in flash if flash[width] <= budget] for budget in EMLEARN_BUDGETS)
    return [narrowest, *(_net_build(name, width, rows) for width in sorted({max(w) for w in fitting if w}))]


def _net_build(name: str, width: int, rows: Arrays) -> Build:
    """Soft floats are slow to emulate, so accuracy comes from the same C, compiled for this computer."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        net = MLPClassifier((width,), learning_rate_init=0.01, random_state=0).fit(
            rows.train, rows.train_labels
        )
    with TemporaryDirectory() as folder, chdir(folder):  # emlearn compiles in the working folder
        converted = emlearn.convert(net, method="loadable")
        accuracy = _accuracy(converted.predict(rows.test), rows)
    machine, flash = _link(converted.save(name="model"), "c_nano")  # where expf's errno costs 1 KB less
    return Build(
        name, f"net of {width}", "loadable", flash, _sampled_instructions(machine, rows.test), accuracy
    )
