"""A fit as a diagram: the points, the curve with its band, the residuals, and the result."""

from dataclasses import replace

import numpy as np

from xlfit.cli.fit.analysis import Comparison, FittedTable, Readings
from xlfit.core.arrays import Floats
from xlfit.core.curves import CurveFit
from xlfit.core.findings import findings
from xlfit.core.robust import ROBUST_METHODS
from xlfit.steps.document import MOST_BARS, Diagram, Marks
from xlfit.steps.rounds import equation
from xlfit.text import Lang, Text

_SERIAL_1970 = 25569  # the spreadsheet's number of 1 January 1970

_READINGS = Text("readings", "测量点")
_WITH_GIVEN_BARS = Text("readings ± uncertainty", "测量点 ± 不确定度")
_WITH_SCATTER_BARS = Text("readings ± scatter", "测量点 ± 剩余标准差")
_REJECTED, _FIT, _RESIDUAL = Text("rejected", "已剔除的点"), Text("fit", "拟合"), Text("residual", "残差")
_BAND = Text("95 % confidence band", "95 % 置信带")
_FITTED = Text("fitted {y}", "{y} 的拟合值")
_FAILED = Text("The R0 check fails.", "R0 检验未通过。")
_COUNTS = Text("n = {n}, R² = {r2}; ± is one standard uncertainty", "n = {n}, R² = {r2}；± 后为标准不确定度")
_AND_MEAN = Text("{x}; below, the mean of both", "{x}；下图为两者的平均值")
_NO_WEIGHT, _LIMITS = Text("no weight", "权重为零"), Text("bias and limits of agreement", "偏倚和一致性界限")


@np.errstate(all="ignore")  # a curve may have a pole between two readings
def diagram(done: FittedTable | Comparison, lang: Lang) -> Diagram:
    if isinstance(done, FittedTable):
        return _one_fit(done, lang)
    draw = _curves if done.groups else _robust_line if done.method in ROBUST_METHODS else _two_methods
    return replace(draw(done, lang), title=done.title, note=done.found.finding[lang])


def _one_fit(analysis: FittedTable, lang: Lang) -> Diagram:
    """Where there are several x, the readings are drawn against their fitted values."""
    procedure, fit, sample = analysis.procedure, analysis.procedure.fit, analysis.sample
    predicted, others = fit.predict(sample.x), analysis.xs[1:]
    axes, x, along, shift = _frame(analysis, predicted, fit.solution.is_line, lang)

    # A straightened curve has the scatter of its line, carried back.
    sd = fit.straight.point_sd * fit.form.y.stretch(fit.sample.y) if isinstance(fit, CurveFit) else fit.point_sd
    bars = sd if sd.any() and fit.n <= MOST_BARS else None
    name = _READINGS if bars is None else _WITH_GIVEN_BARS if sample.absolute else _WITH_SCATTER_BARS
    kept, rejected = analysis.points(fit.sample.row_numbers), analysis.points(procedure.rejected)
    marks, residuals = (
        [
            Marks("points", name[lang], x[kept] - shift, heights[kept], bars),
            Marks("crosses", _REJECTED[lang], x[rejected] - shift, heights[rejected]),
        ]
        for heights in (sample.y, sample.y - predicted)
    )
    curve = along if others else fit.predict(along)
    marks.append(Marks("curve", _FIT[lang], along - shift, curve))
    if not others:
        low, high = fit.band(along, new=False).T
        around = np.append(along, along[::-1]) - shift
        marks.append(Marks("band", _BAND[lang], around, np.append(low, high[::-1])))
        residuals.append(Marks("band", "", around, np.append(low - curve, (high - curve)[::-1])))

    stated = equation(fit).replace("-", "−")
    title = _FAILED[lang] if not procedure.passed else stated if fit.solution.is_line else f"{analysis.form}\n{stated}"
    digits = 4 if fit.r2 >= 1 else int(np.clip(2 - np.log10(1 - fit.r2), 3, 9))  # enough to tell R² from 1
    notes = [_COUNTS.format(n=fit.n, r2=f"{fit.r2:.{digits}f}")]
    notes += [*(note for each in analysis.columns for note in each.notes[-1:]), findings(procedure)]
    return replace(axes, title=title, marks=marks, residuals=residuals, note="\n".join(each[lang] for each in notes))


def _curves(done: Comparison, lang: Lang) -> Diagram:
    """Each group in its own colour and marker."""
    groups = done.groups
    assert groups
    axes, x, along, shift = _frame(done, groups.fit.fitted, False, lang)
    marks, residuals = [Marks("curve", "", along - shift, y, colour=k) for k, y in enumerate(groups.predict(along))], []
    for k, (label, rows) in enumerate(zip(groups.labels, groups.members, strict=True)):
        marks.append(Marks("points", label, x[rows] - shift, done.sample.y[rows], colour=k))
        residuals.append(replace(marks[-1], y=groups.fit.residuals[rows]))
    return replace(axes, marks=marks, residuals=residuals)


def _robust_line(done: Comparison, lang: Lang) -> Diagram:
    found, y = done.found, done.sample.y
    fitted = found.coef[0] + done.sample.x @ found.coef[1:]
    axes, x, _, shift = _frame(done, fitted, True, lang)
    far = np.full(len(y), False) if found.weights is None else found.weights == 0
    points = Marks("points", _READINGS[lang], x[~far] - shift, y[~far])
    line = Marks("line", "", np.sort(x) - shift, fitted[x.argsort()])
    marks = [points, Marks("crosses", _NO_WEIGHT[lang], x[far] - shift, y[far]), line]
    return replace(axes, marks=marks, residuals=[replace(points, y=(y - fitted)[~far])])


def _two_methods(done: Comparison, lang: Lang) -> Diagram:
    """With the line of identity, and below it the differences against the mean of both methods."""
    y, (a, *others) = done.sample.y, done.found.coef
    axes, x, along, _ = _frame(done, y, True, lang)
    marks = [Marks("points", _READINGS[lang], x, y), Marks("dashes", "y = x", along, along, colour=4)]
    below = [Marks("points", "", (x + y) / 2, y - x)]
    if done.method == "bland-altman":
        below += [Marks("dots", _LIMITS[lang], along, np.full_like(along, value), colour=1) for value in (a, *others)]
    else:
        marks.append(Marks("line", "y = a + bx", along, a + others[0] * along))
    x_title = _AND_MEAN.format(x=axes.x_title)[lang]
    return replace(axes, x_title=x_title, marks=marks, residuals=below, residual_title="y − x", time_format="")


def _frame(readings: Readings, predicted: Floats, is_line: bool, lang: Lang) -> tuple[Diagram, Floats, Floats, float]:
    """An empty diagram with its axes, each point's x, the x along a curve, and the x from which the axis counts."""
    [column, *others], y = readings.xs, readings.y
    x = predicted if others else readings.sample.x[:, 0]
    # Doses and dilutions that span decades would crowd at one end of an even axis.
    least = x[x != 0].min(initial=x.max())
    log_x = bool(0 < 1000 * least <= x.max() and np.median(x) < x.max() / 20 and not others and not is_line)
    along = np.union1d(np.linspace(x.min(), x.max(), 400), np.geomspace(least / 100, x.max(), 400) if log_x else [])
    time_format = _time_format(x.min(), x.max()) if column.holds_times and not others else ""
    y_title, in_days = y.heading or "y", " (d)" if column.holds_times and not time_format else ""
    x_title = _FITTED.format(y=y_title)[lang] if others else (column.heading or "x") + in_days
    residual_title = f"{_RESIDUAL[lang]} ({y.unit})" if y.unit else _RESIDUAL[lang]
    axes = Diagram("", x_title, y_title, [], residual_title, [], log_x, time_format=time_format)
    return axes, x, along[along >= x.min()], _SERIAL_1970 if time_format else 0


def _time_format(first: float, last: float) -> str:
    """How to write the dates or times between two serial days; empty where they are durations of over a day."""
    span = last - first
    if not 0 <= first < last < 1e6 or (span > 1 and first < 366):
        return ""
    return "%H:%M:%S" if span < 0.01 else "%H:%M" if span <= 1 else "%m-%d %H:%M" if span <= 5 else "%Y-%m-%d"
