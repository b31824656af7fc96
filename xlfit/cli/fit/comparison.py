"""`xlfit fit --method` and `--by`: a fit through outliers, two methods compared, or the curves of several groups."""

import argparse
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from xlfit.cells.lists import read_names
from xlfit.cells.options import read_positive
from xlfit.cli.fit.analysis import Readings, read_readings
from xlfit.cli.fit.plot import READINGS, frame
from xlfit.cli.fit.printout import opening, source_json
from xlfit.cli.options import UsageError
from xlfit.core.agreement import AGREEMENT_METHODS, agree
from xlfit.core.fitters import formula_of
from xlfit.core.robust import ONE_X, ROBUST_METHODS, Coefficients, fit_robust
from xlfit.core.rounding import figure, format_result
from xlfit.core.sample import NONE
from xlfit.errors import MathError
from xlfit.steps.document import Diagram, Marks
from xlfit.text import Lang, Text

if TYPE_CHECKING:
    from xlfit.core.groups import Groups

METHODS = (*ROBUST_METHODS, *AGREEMENT_METHODS)

_RESULT = Text("Result, from {n} readings: {title}", "结果（{n} 个点）：{title}")
_COEFFICIENT = Text(
    "  {name} = {value}; {level} % limits {lower:g} to {upper:g}",
    "  {name} = {value}；{level} % 区间 {lower:g} 至 {upper:g}",
)
_AND_MEAN = Text("{x}; below, the mean of both", "{x}；下图为两者的平均值")
_NO_WEIGHT, _LIMITS = Text("no weight", "权重为零"), Text("bias and limits of agreement", "偏倚和一致性界限")


@dataclass(frozen=True)
class Comparison(Readings):
    """The readings, and what was `found` by a method, or by a model for `groups`. Either is named by `method`."""

    method: str
    alpha: float
    found: Coefficients
    groups: "Groups | None" = None

    @property
    def title(self) -> str:
        return formula_of(self.method) if self.groups else (ROBUST_METHODS | AGREEMENT_METHODS)[self.method]

    def as_lines(self, lang: Lang) -> list[str]:
        found, level = self.found, figure(100 * (1 - self.alpha))
        lines = [*opening(self, lang), _RESULT.format(title=self.title, n=found.n)]
        for name, value, sd, (lower, upper) in found.rows():
            stated = format_result(value, sd) if sd else figure(value)
            lines.append(_COEFFICIENT.format(name=name, value=stated, level=level, lower=lower, upper=upper))
        return [line[lang] for line in (*lines, found.finding) if line.en]

    def as_json(self, lang: Lang) -> dict[str, object]:
        found = self.found
        parameters = {
            name: {"value": value, "sd": sd, "interval": [end if math.isfinite(end) else None for end in ends]}
            for name, value, sd, ends in found.rows()
        }
        figures = {"model": self.method, "parameters": parameters, "n": found.n, "findings": found.finding[lang]}
        if self.groups:
            with suppress(MathError):  # the findings then say why there is no test
                figures["compare_p"] = self.groups.test.p
                figures["compare_f"] = self.groups.test.f if self.groups.test.f < math.inf else None
        return source_json(self, lang) | figures

    @np.errstate(all="ignore")  # a curve may have a pole between two readings
    def diagram(self, lang: Lang) -> Diagram:
        if self.groups:
            drawn = _curves(self, self.groups, lang)
        else:
            drawn = (_robust_line if self.method in ROBUST_METHODS else _two_methods)(self, lang)
        return replace(drawn, title=self.title, note=self.found.finding[lang])


def _curves(done: Comparison, groups: "Groups", lang: Lang) -> Diagram:
    """Each group in its own colour and marker."""
    axes, x, along, shift = frame(done, groups.fit.fitted, False, lang)
    marks, residuals = [Marks("curve", "", along - shift, y, colour=k) for k, y in enumerate(groups.predict(along))], []
    for k, (label, rows) in enumerate(zip(groups.labels, groups.members, strict=True)):
        marks.append(Marks("points", label, x[rows] - shift, done.sample.y[rows], colour=k))
        residuals.append(replace(marks[-1], y=groups.fit.residuals[rows]))
    return replace(axes, marks=marks, residuals=residuals)


def _robust_line(done: Comparison, lang: Lang) -> Diagram:
    found, y = done.found, done.sample.y
    fitted = found.coef[0] + done.sample.x @ found.coef[1:]
    axes, x, _, shift = frame(done, fitted, True, lang)
    far = np.full(len(y), False) if found.weights is None else found.weights == 0
    points = Marks("points", READINGS[lang], x[~far] - shift, y[~far])
    line = Marks("line", "", np.sort(x) - shift, fitted[x.argsort()])
    marks = [points, Marks("crosses", _NO_WEIGHT[lang], x[far] - shift, y[far]), line]
    return replace(axes, marks=marks, residuals=[replace(points, y=(y - fitted)[~far])])


def _two_methods(done: Comparison, lang: Lang) -> Diagram:
    """With the line of identity, and below it the differences against the mean of both methods."""
    y, (a, *others) = done.sample.y, done.found.coef
    axes, x, along, _ = frame(done, y, True, lang)
    marks = [Marks("points", READINGS[lang], x, y), Marks("dashes", "y = x", along, along, colour=4)]
    below = [Marks("points", "", (x + y) / 2, y - x)]
    if done.method == "bland-altman":
        below += [Marks("dots", _LIMITS[lang], along, np.full_like(along, value), colour=1) for value in (a, *others)]
    else:
        marks.append(Marks("line", "y = a + bx", along, a + others[0] * along))
    x_title = _AND_MEAN.format(x=axes.x_title)[lang]
    return replace(axes, x_title=x_title, marks=marks, residuals=below, residual_title="y − x", time_format="")


def compare(args: argparse.Namespace) -> Comparison:
    readings = read_readings(args, NONE)
    sample, groups = readings.sample, None
    if len(readings.xs) > 1 and args.method != "mm":
        raise UsageError(ONE_X.format(name=args.method or "--by"))
    if args.by:
        from xlfit.core.groups import Groups  # most fits never need the nonlinear solver

        groups = Groups(sample, readings.labels, args.model, read_names(args.shared, "--shared"), args.start or None)
        found = groups.summary(args.alpha)
    elif args.method in ROBUST_METHODS:
        found = fit_robust(sample, args.method, args.alpha)
    else:
        replicates = len(readings.y.region.rows) // len(set(readings.y.region.rows))
        found = agree(sample, args.method, args.alpha, read_positive(args.ratio, "--ratio") or 1.0, replicates)
    return Comparison(**vars(readings), method=args.method or args.model, alpha=args.alpha, found=found, groups=groups)
