"""NIST's linear reference sets, and fitting them through worksheet cells."""

import json
from pathlib import Path

import numpy as np

import xlfit

FOLDER = Path(__file__).parent / "data" / "nist" / "linear"
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))


def load(name):
    data = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    y = np.array(data["y"], dtype=float)
    return data | {"y": y, "x": np.array(data["x"], dtype=float).reshape(len(y), -1)}


def certified(data):
    return [[float(value) for value in data[key]] for key in ("coefficients", "standard_errors")]


def through_cells(data, part, order=slice(None)):
    y, x = data["y"][order, None].tolist(), data["x"][order].tolist()
    rest = (part, None, None, None, not data["intercept"])
    if data["model"] == "polynomial":
        result = xlfit.call("LSQ_POLY", y, x, data["degree"], *rest)
    else:
        result = xlfit.call("LSQ_REGRESS", y, x, *rest)
    return [cell for [cell] in result] if isinstance(result, list) else [result]
