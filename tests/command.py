"""Runs the command line in this process."""

import json

from typer.testing import CliRunner

from needs import ROOT
from rulebit.cli import app

PUMP = ROOT / "examples" / "pump.csv"


def run(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(app, [str(each) for each in arguments], input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def run_json(*arguments, code=0):
    return json.loads(run(*arguments, "--json", code=code).stdout)
