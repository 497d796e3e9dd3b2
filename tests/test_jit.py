import shutil
import subprocess
import sys

from needs import ROOT

CALLER = "from .jit import kernel\nfrom .inner import value\n@kernel\ndef outer():\n    return value()\n"
CALLED = "from .jit import subkernel\n@subkernel\ndef value():\n    return {}\n"


def test_an_upgrade_of_a_subkernel_reaches_the_cached_kernels_of_other_files(tmp_path):
    package = tmp_path / "package"
    package.mkdir()
    for name in ("jit.py", "messages.py"):
        shutil.copy(ROOT / "trainer" / "rulebit_trainer" / name, package)
    (package / "outer.py").write_text(CALLER)
    for value in ("1", "22"):
        (package / "inner.py").write_text(CALLED.format(value))
        command = [sys.executable, "-c", "from package.outer import outer; print(outer())"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == value
    assert list(package.rglob("*.nbc"))
