"""One model for several groups of readings, with shared parameters, and whether the groups' curves differ.

All the readings make one fit, in which a parameter that is not shared has a copy for each group. It is set against a
simpler or a fuller fit by the extra sum of squares (Bates and Watts, Nonlinear Regression Analysis and Its
Applications, 1988, section 3.10).
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from xlfit import notes
from xlfit.core.any_formula import fit_formula
from xlfit.core.arrays import Floats
from xlfit.core.checks import Checks, examine
from xlfit.core.curves import FORMS
from xlfit.core.findings import check_findings
from xlfit.core.fit import Fit
from xlfit.core.fitters import fitter_for, formula_of
from xlfit.core.formula import as_text, parse
from xlfit.core.linearity import FTest
from xlfit.core.nonlinear.model import MAX_PARAMETERS, TOO_MANY, model_of
from xlfit.core.nonlinear.start import Start, read_settings
from xlfit.core.robust import Coefficients
from xlfit.core.sample import Sample
from xlfit.errors import InputError, MathError
from xlfit.text import Text, listing, sentences

_ONE_GROUP = Text("At least two groups are needed.", "至少需要两个组。")
_NOT_A_PARAMETER = Text(
    'shared names "{name}", but the parameters are {names}.', "shared 中有 “{name}”，但模型的参数是 {names}。"
)
_TOO_SMALL = Text(
    "Group {label} has {n} different x, but {count} parameter(s) of its own.",
    "{label} 组有 {n} 个不同的 x，却有 {count} 个独有的参数。",
)
_NO_JOINT_FIT = Text("{why} (_1, _2, … number the groups.)", "{why}（_1、_2……是组的序号。）")
_UNTESTED = Text("The curves cannot be compared. {why}", "无法比较各曲线。{why}")
_IN_GROUP = Text("Group {label} alone: {why}", "单独拟合 {label} 组时：{why}")
_NOTHING_TO_TEST = Text("No scatter, or no free parameter, is left to test.", "没有可供检验的离散或自由参数。")
_DIFFER = Text("The groups differ in {what}: {figures}.", "各组的 {what} 有显著差别：{figures}。")
_ALIKE = Text("No difference in {what} is shown: {figures}.", "未见各组的 {what} 有差别：{figures}。")
_FIGURES = Text("F({dof1}, {dof2}) = {f:.3g}, p = {p:.2g}", "F({dof1}, {dof2}) = {f:.3g}，p = {p:.2g}")
_CURVES = Text("their curves", "y–x 曲线")


class Groups:
    """`coef` and `sd` have a row for each of the `labels`, and a column for each of the `names`.

    `fit` is that of all the groups, with names such as "c (control)". Beside x it has a column of 1 and 0 for each.
    """

    def __init__(
        self, sample: Sample, label_of: list[str], model: str, shared: Sequence[str], start: Start | None
    ) -> None:
        formula = formula_of(model)  # a curve is not made straight, since all sums of squares must be in y
        self._fitter = fitter_for(formula if start or model.strip().lower() in FORMS else model, start=start)
        typed = model_of(parse(formula), 1)
        self._bounds = read_settings(typed, start)[1]
        self.names, self.labels = typed.names, tuple(dict.fromkeys(label_of))
        for name in shared:
            if typed.formula.find(name) not in self.names:
                raise InputError(_NOT_A_PARAMETER.format(name=name, names=listing(self.names)))
        self.shared = [name for name in self.names if name in map(typed.formula.find, shared)]
        self.members = np.array(self.labels)[:, None] == np.array(label_of)  # a row of flags for each group
        self._check_sizes(sample)

        # In the joint formula x is x1, and c is (c_1*x2 + c_2*x3), where x2 and x3 flag the groups.
        numbers = range(1, len(self.labels) + 1)
        self._copies = np.array([[f"{name}_{0 if name in self.shared else k}" for name in self.names] for k in numbers])
        sums = {name: "(" + "+".join(f"{name}_{k}*x{k + 1}" for k in numbers) + ")" for name in self.names}
        spelling = sums | {name: f"{name}_0" for name in self.shared} | dict.fromkeys(typed.variables, "x1")
        self._formula = as_text(typed.formula.tree, spelling.__getitem__)
        self._plain = self._best_fit(sample)
        self.fit = self.checks.fit if sample.auto else self._plain
        self.coef = self._by_group(self.fit, self.fit.coef)

    @property
    def sd(self) -> Floats:
        return self._by_group(self.fit, self.fit.sd)

    def predict(self, x: ArrayLike) -> Floats:
        """ŷ at each x, with a row for each group."""
        each = np.identity(len(self.labels))
        return np.array([self.fit.predict([[value, *flags] for value in np.ravel(x)]) for flags in each])

    @cached_property
    def checks(self) -> Checks:
        return examine(self._plain, partial(self._joint_fit, self._by_group(self._plain, self._plain.coef)))

    @cached_property
    @notes.kept_in(None)
    def test(self) -> FTest:
        """Of the shared fit against separate ones; with nothing shared, of one curve for all against this fit."""
        sample = replace(self.fit.sample, x=self.fit.sample.x[:, :1])
        simpler = self.fit if self.shared else self._fitter(sample)
        fuller = [self._alone(sample, group) for group in range(len(self.labels))] if self.shared else [self.fit]
        dof, left = sum(fit.dof for fit in fuller), sum(fit.ss_residual for fit in fuller)
        if not dof or not simpler.ss_residual or simpler.dof == dof:
            raise MathError(_NOTHING_TO_TEST)
        test = FTest.between(simpler.ss_residual, left, simpler.dof - dof, dof)
        return replace(test, f=test.f / self.fit.widened_by**2)

    def summary(self, alpha: float = 0.05) -> Coefficients:
        """The coefficients of the `fit`. Their `finding` has the `test` in words, and what the checks found."""
        try:
            figures = _FIGURES.format(**asdict(self.test), p=self.test.p)
            words = _DIFFER if self.test.p < alpha else _ALIKE
            verdict = words.format(what=listing(self.shared) if self.shared else _CURVES, figures=figures)
        except MathError as error:
            verdict = _UNTESTED.format(why=error.message)
        fit, finding = self.fit, sentences([verdict, check_findings(self.checks)])
        return Coefficients(fit.n, fit.names, fit.coef, fit.interval(alpha), fit.sd, finding)

    def _check_sizes(self, sample: Sample) -> None:
        if len(self.labels) < 2:
            raise MathError(_ONE_GROUP)
        own = [name for name in self.names if name not in self.shared]
        if (count := len(self.shared) + len(own) * len(self.labels)) > MAX_PARAMETERS:
            raise MathError(TOO_MANY.format(count=count, most=MAX_PARAMETERS))
        free = sum(lower < upper for lower, upper in map(self._bounds.__getitem__, own))
        for label, members in zip(self.labels, self.members, strict=True):
            if (n := len(np.unique(sample.x[members]))) < free:
                raise MathError(_TOO_SMALL.format(label=label, n=n, count=free))

    def _alone(self, sample: Sample, group: int) -> Fit:
        try:
            return self._fitter(sample.take(self.members[group]))
        except MathError as error:
            raise MathError(_IN_GROUP.format(label=self.labels[group], why=error.message)) from None

    @notes.kept_in(None)
    def _best_fit(self, sample: Sample) -> Fit:
        """The better of two descents, from the groups' own curves and from one curve for all; or else a search."""
        count, starts, fits = len(self.labels), [], []
        with suppress(MathError):
            starts.append(np.tile(self._fitter(sample).coef, (count, 1)))
        try:
            own = np.array([self._alone(sample, group).coef for group in range(count)])
            starts = [own, *starts] if self.shared else [own]
        except MathError:
            if not (starts and self.shared):  # what is shared may make up for what a group's readings lack
                raise
        flagged = replace(sample, x=np.column_stack([sample.x, *self.members]))
        for start in starts:
            with suppress(MathError):
                fits.append(self._joint_fit(start, flagged))
        try:
            return min(
                fits or [self._joint_fit(starts[0], flagged, may_search=True)], key=lambda fit: fit.solution.misfit
            )
        except MathError as error:
            raise MathError(_NO_JOINT_FIT.format(why=error.message)) from None

    def _joint_fit(self, starts: Floats, sample: Sample, may_search: bool = False) -> Fit:
        """`starts` are laid out like `coef`. A shared parameter sets out from the median of its column."""
        start, shown = {}, {}
        for (group, column), copy in np.ndenumerate(self._copies):
            name = self.names[column]
            start[copy] = np.median(starts[:, column][self._copies[:, column] == copy]), *self._bounds[name]
            shown[copy] = self._shown(name, self.labels[group])
        fit = fit_formula(sample, self._formula, start, may_search)
        return Fit(sample, replace(fit.solution, names=tuple(shown[copy] for copy in fit.names)))

    def _shown(self, name: str, label: str) -> str:
        return name if name in self.shared else f"{name} ({label})"

    def _by_group(self, fit: Fit, values: Floats) -> Floats:
        return values[[[fit.names.index(self._shown(name, label)) for name in self.names] for label in self.labels],]
