"""An installed copy works away from the checkout."""

import os
import subprocess
import sys

import pytest

import needs
from command import PUMP


def python(*arguments, **options):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def install_and_run(source, folder, *arguments):
    site = folder / "site"
    python("pip", "install", "--no-deps", "--no-build-isolation", "--no-compile", "-t", site, source)
    unset = ("NUMBA_CACHE_DIR", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
    environment = {key: value for key, value in os.environ.items() if key not in unset}
    done = python("rulebit", *arguments, "-o", "out", cwd=folder, env=environment | {"PYTHONPATH": str(site)})
    assert (site / "rulebit_codegen" / "__pycache__").exists(), "the installed copy is not the one that ran"
    assert (folder / "out" / "model.c").exists()
    return done


def test_a_wheel_made_from_the_source_archive_builds_a_model(tmp_path):
    python("build", "--no-isolation", "-o", tmp_path / "dist", needs.ROOT)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    done = install_and_run(wheel, tmp_path, "build", PUMP, "--learner", "sigdirect")
    assert "first run only" in done.stderr
    assert list(tmp_path.glob("site/rulebit_trainer/__pycache__/*.nbi"))


def test_a_copy_from_a_git_url_compiles_a_model(tmp_path):
    """It is packed as the wheel is, so its kernels need not be compiled again."""
    needs.tool("git")
    if not (needs.ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    install_and_run(
        f"git+{needs.ROOT.as_uri()}", tmp_path, "compile", needs.ROOT / "tests/stored/model_v1.json"
    )
