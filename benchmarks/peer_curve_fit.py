"""SciPy's `curve_fit` on a NIST reference set, as its users would call it."""

import re
import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import curve_fit

from tests.nist_nonlinear import Reference

_NUMPY = {"EXP": np.exp, "SIN": np.sin, "COS": np.cos, "ATAN": np.arctan, "pi": np.pi}


def fitter(reference: Reference, start: list[float] | None, **options: float) -> Callable[[], np.ndarray]:
    """A call that gives the parameters. The model is plain NumPy code, so that the peer pays for no parser."""
    code = re.sub(r"x(\d)", lambda match: f"x[{int(match[1]) - 1}]", reference.formula)
    names = ", ".join(f"b{index + 1}" for index in range(len(reference.coef)))
    model = eval(f"lambda x, {names}: {code.replace('^', '**').replace('PI()', 'pi')}", dict(_NUMPY))
    x = np.ascontiguousarray(reference.x.T.squeeze())
    return lambda: curve_fit(model, x, reference.y, start, **options)[0]


def attempt(fit: Callable[[], np.ndarray]) -> np.ndarray | None:
    """The parameters, or None if it gave up."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return fit()
        except RuntimeError:
            return None
