"""Type-check generated MicroPython of every layout, and for images, against the stubs in the given folder."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rulebit_codegen import LAYOUTS, generate

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from random_models import random_model

MODELS = {
    "mixed": random_model(rules=70, cuts=40),
    "integers": random_model(kinds=("integer",), gaps=False, heaviest=9),
    "empty": random_model(rules=0),
}
WAYS = {
    "best": replace(MODELS["mixed"], combine="best"),
    "mean": replace(MODELS["mixed"], combine="mean"),
    "top": replace(MODELS["mixed"], combine="mean", top=3),
}
CONFIGURATION = """[mypy]
mypy_path = {stubs}
custom_typeshed_dir = {stubs}
no_site_packages = True
follow_imports = silent
follow_imports_for_stubs = True
check_untyped_defs = True
"""


def main(stubs: Path) -> int:
    files = {"mypy.ini": CONFIGURATION.format(stubs=stubs.resolve())}
    for layout in LAYOUTS:
        for kind, model in (MODELS | WAYS).items():
            files |= generate(model, format="micropython", name=f"{kind}_{layout}", layout=layout)
    for kind, model in MODELS.items():
        image = generate(model, format="image", name=f"{kind}_image")
        files |= {file: str(text) for file, text in image.items() if file.endswith(".py")}
    with TemporaryDirectory() as folder:
        for filename, text in files.items():
            Path(folder, filename).write_text(text, encoding="utf-8")
        return subprocess.run([sys.executable, "-m", "mypy", "."], cwd=folder).returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
