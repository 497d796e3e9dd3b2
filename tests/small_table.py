"""One small table, for tests that save it in many ways."""

import io

import pandas as pd

from rulebit_trainer.model import Input

CLEAN = (
    "temp,rpm,mode,state\n"
    "20.5,1200,eco,ok\n-3.25,900,fast,worn out\n,1500,eco,ok\n7.125,30,,worn out\n8.5,41,fast,ok\n"
)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
INPUTS = (
    Input("temp", "float"),
    Input("rpm", "integer"),
    Input("mode", "category", categories=("eco", "fast")),
)
VALUES = [
    [20.5, -3.25, None, 7.125, 8.5],
    [1200, 900, 1500, 30, 41],
    ["eco", "fast", "eco", None, "fast"],
]
LABELS = ["ok", "worn out", "ok", "worn out", "ok"]


def values(table):
    return [[None if pd.isna(cell) else cell for cell in column] for _, column in table.frame.items()]


def csv_of(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def exported(method, **options):
    stream = io.BytesIO()
    getattr(pd.read_csv(io.StringIO(CLEAN)), method)(stream, **options)
    return stream.getvalue()


ARFF = (
    "% a pump\n@relation pump\n@attribute 'temp' real\n@attribute rpm integer\n@attribute mode string\n"
    "@attribute state {ok,'worn out'}\n@data\n20.5,1200,eco,ok\n% a comment\n-3.25,900,fast,'worn out'\n"
    "?,1500,eco,ok\n7.125,30,?,'worn out'\n8.5,41,fast,ok\n"
)
