"""Each MicroPython board is offered the forms of a module that it can load."""

import pytest

from random_models import random_model
from rulebit_codegen import generate
from rulebit_device.micropython_board import compiling


@pytest.mark.parametrize(("subversion", "architecture"), [(0, 4), (1, 10), (2, 7), (3, 9), (3, 10), (3, 11)])
def test_machine_code_has_the_header_that_the_board_asks_for(subversion, architecture):
    source = generate(random_model(), "micropython")["model_viper.py"]
    file, data = next(compiling.viper_forms("v.py", source, 6 | subversion << 8 | architecture << 10))
    assert (file, data[:3]) == ("v.mpy", bytes([ord("M"), 6, architecture << 2 | subversion]))


@pytest.mark.parametrize("mpy", [0, 5, 7])
def test_other_mpy_versions_get_source(mpy):
    assert list(compiling.module_forms("m.py", "x = 1", mpy)) == [("m.py", b"x = 1")]
