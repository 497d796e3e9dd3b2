import os
import subprocess
import sys

import pytest

import needs
from command import PUMP


@pytest.fixture(params=["wheel", "git URL"])
def source(request, tmp_path):
    if request.param == "git URL":
        needs.tool("git")
        if not (needs.ROOT / ".git").exists():
            pytest.skip("needs a git checkout")
        return f"git+{needs.ROOT.as_uri()}"
    build = [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path / "dist", needs.ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next((tmp_path / "dist").glob("*.whl"))


def test_build_works_when_installed_outside_the_checkout(source, tmp_path):
    site = tmp_path / "site"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "-t",
        site,
        source,
    ]
    subprocess.run(install, check=True, capture_output=True)
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment["PYTHONPATH"] = str(site)
    build = [sys.executable, "-m", "rulebit", "build", PUMP, "-o", "out", "--learner", "sigdirect"]
    result = subprocess.run(build, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "first run only" in result.stderr
    assert list(site.glob("rulebit_trainer/__pycache__/*.nbi")), "the installed copy is not the one that ran"
    assert (tmp_path / "out" / "model.c").exists()
