import logging

import pytest

from rulebit_trainer.tables import parser


@pytest.fixture
def save(tmp_path, caplog):
    caplog.set_level(logging.INFO, "rulebit.notes")

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [path]

    return save


@pytest.fixture(params=["one block", "a block for each row"])
def blocks(request, monkeypatch):
    if request.param != "one block":
        monkeypatch.setattr(parser.Parser, "block_rows", 1)
