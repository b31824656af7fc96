"""NIST's 27 nonlinear reference sets, as numbers."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Reference:
    name: str
    formula: str
    x: np.ndarray  # n × m
    y: np.ndarray
    starts: tuple[list[float], list[float]]
    coef: np.ndarray
    sd: np.ndarray
    ss_residual: float


def _read(path):
    entry = json.loads(path.read_text(encoding="utf-8"))
    x, y, coef, sd = (np.array(entry[key], dtype=float) for key in ("x", "y", "parameters", "standard_errors"))
    starts = tuple([float(value) for value in entry[key]] for key in ("start1", "start2"))
    if "response" in entry:
        y = np.log(y)  # Nelson's model is for LN(y).
    squares = float(entry["residual_sum_of_squares"])
    return Reference(entry["name"], entry["formula"], x.reshape(len(y), -1), y, starts, coef, sd, squares)


REFERENCES = [_read(path) for path in sorted((Path(__file__).parent / "data/nist/nonlinear").glob("*.json"))]
