"""`xlfit.core.calibration` in cells: samples read off a line or a quadratic, and a line's limits."""

from xlfit.core.calibration.crossings import CLEARLY_NEARER
from xlfit.core.calibration.limits import FEWEST_LIKE_THE_BLANK, LEAST_RANDOM_SHARE, LIKE_THE_BLANK
from xlfit.core.calibration.unknowns import DISCORD_ALPHA
from xlfit.core.checks import AS_IF_KNOWN
from xlfit.reports.formulas.portable.analysis import Analysis
from xlfit.reports.formulas.portable.checks import Widened
from xlfit.reports.formulas.portable.linearity import PowerTests
from xlfit.reports.formulas.sheet import Sheet, combine, dot, flag, only_if, total

# As in LSQ_CALIBRATE and LSQ_LOD, where the reports leave alpha at its default.
_INTERVAL_ALPHA, _LIMIT_ALPHA = 0.05, 0.01


class _Curve:
    """What both need of the standards' fit."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.fit, self.sheet = analysis, analysis.fit, analysis.sheet.within("curve")
        points = self.fit.points
        self.standards = self.sheet.sparse_column("x", f"{points.used.here}=1", points.x[0].here)
        self.lowest = self.sheet.cell("lowest", f"MIN({self.standards.all})")
        self.highest = self.sheet.cell("highest", f"MAX({self.standards.all})")

    def quantile(self, alpha: float) -> str:
        return f"(-NORMSINV({alpha / 2}))" if self.fit.points.absolute else f"TINV({alpha},{self.fit.dof})"

    def rises(self) -> str:
        """The flag that ŷ rises, from its lowest to its highest standard, by more than its own confidence interval."""
        fit, sheet = self.fit, self.sheet
        fitted = sheet.sparse_column("fitted", f"{fit.points.used.here}=1", fit.fitted.here)
        low, high = (sheet.cell(f"{end}_row", fitted.row_of(f"{end}({fitted.all})")) for end in ("MIN", "MAX"))
        weight = fit.root_weight
        variance = total(
            f"({each.values.at(high)}/{weight.at(high)}-{each.values.at(low)}/{weight.at(low)})^2*{each.inverse}"
            for each in fit.basis
        )
        doubt = f"SQRT({variance})*{fit.scale}*{self.quantile(_INTERVAL_ALPHA)}"
        return sheet.cell("rises", flag(f"{fitted.at(high)}-{fitted.at(low)}>{doubt}"))

    def reading_sd(self, sheet: Sheet, x: str) -> str:
        """The standard uncertainty of one new reading at x."""
        analysis, fit = self.analysis, self.fit
        if fit.points.absolute:
            return self._between_standards(sheet, x)
        usual, checks = f"{fit.scale}*{analysis.relative_sigma(x, fit.predict(x))}", analysis.last
        if isinstance(fit, Widened):
            uneven = sheet.cell("relative_sigma", checks.relative_sigma(x))
            widened = f"MAX({usual},{fit.is_sandwich}*{checks.rest.scale}*{uneven})"
            usual = f"IF({checks.is_weighted}=1,{fit.scale}*{uneven},{widened})"
        return sheet.cell("reading_sd", usual)

    def _between_standards(self, sheet: Sheet, x: str) -> str:
        """The standards' sigma, by a straight line between the levels on either side of x."""
        points = self.fit.points
        assert points.sigma
        below = sheet.cell("below", dot(points.used, combine(lambda each: f"{each}<={x}", points.x[0])))
        levels, sigmas = [], []
        for side, rank in (("left", f"MAX({below},1)"), ("right", f"MIN({below}+1,{self.fit.n})")):
            level = sheet.cell(f"{side}_level", f"SMALL({self.standards.all},{rank})")
            there = combine(lambda used, each, level=level: f"{used}*({each}={level})", points.used, points.x[0])
            levels.append(level)
            sigmas.append(sheet.cell(f"{side}_sigma", f"SQRT({dot(there, points.sigma, points.sigma)}/{dot(there)})"))
        share = f"IF({levels[1]}>{levels[0]},({x}-{levels[0]})/({levels[1]}-{levels[0]}),0)"
        return sheet.cell("reading_sd", f"{sigmas[0]}+({sigmas[1]}-{sigmas[0]})*{share}")


class UnknownCells(_Curve):
    """The unknown whose readings are in the input cells `entry`."""

    def __init__(self, analysis: Analysis, entry: str) -> None:
        super().__init__(analysis)
        fit, sheet = self.fit, analysis.sheet.within(entry)
        self._own = sheet
        self._linear, self._square = [*fit.centred_coef, "0"][1:3]
        self.signal = sheet.cell("signal", f"AVERAGE([{entry}])")
        self.x, is_reached = self._crossing(sheet, self.signal)
        self.slope = sheet.cell("slope", f"{self._linear}+2*{self._square}*({self.x}-{fit.centres[0]})")
        conditions = f"COUNT([{entry}])>0", f"{analysis.is_valid}=1", f"{self.rises()}=1", f"{is_reached}=1"
        self.is_found = sheet.cell("is_found", flag(*conditions, f"{self.slope}<>0"))
        self._entry, self._reading_sd = f"[{entry}]", self.reading_sd(sheet, self.x)
        variance = f"{self._reading_sd}^2/COUNT([{entry}])+{fit.predict_variance(f'at_{entry}', self.x)}"
        self.signal_sd = sheet.cell("signal_sd", f"SQRT({variance})")

    def _crossing(self, sheet: Sheet, signal: str) -> tuple[str, str]:
        """The x at which ŷ is the signal, and the flag that there is just one; see `find_crossings`.

        With t = x − centre the curve is A + B·t + C·t². The near root lies on the centre's side of the vertex. The far
        one counts only if the curve turns among the standards.
        """
        fit, b, c = self.fit, self._linear, self._square
        a = sheet.cell("constant", f"{fit.level}-{signal}+{fit.centred_coef[0]}")
        discriminant = sheet.cell("discriminant", f"{b}^2-4*{a}*{c}")
        half = sheet.cell("half", f"-({b}+IF({b}<0,-1,1)*SQRT({discriminant}))/2")
        near = sheet.cell("near", f"{fit.centres[0]}+{a}/{half}")
        far = sheet.cell("far", f"{fit.centres[0]}+{half}/{c}")
        vertex = f"{fit.centres[0]}-{b}/(2*{c})"
        turns = self.sheet.cell("turns", flag(f"{vertex}>{self.lowest}", f"{vertex}<{self.highest}"))
        near_by = sheet.cell("near_by", f"MAX({self.lowest}-{near},{near}-{self.highest},0)")
        far_by = sheet.cell("far_by", f"IF({turns}=1,MAX({self.lowest}-{far},{far}-{self.highest},0),1E+99)")
        is_single = f"MAX({near_by},{far_by})>{CLEARLY_NEARER}*MIN({near_by},{far_by})"
        x = sheet.cell("x", f"IF({far_by}<{near_by},{far},{near})")
        return x, sheet.cell("is_reached", flag(f"{discriminant}>=0", f"{half}<>0", is_single))

    def figure(self, part: str) -> str:
        if part in ("low", "high"):
            formula = self._end(part)
        elif part == "suspect":
            formula = self._suspect()
        else:
            formula = self.x if part == "x" else f"{self.signal_sd}/ABS({self.slope})"
        return only_if(f"{self.is_found}=1", formula)

    def _suspect(self) -> str:
        """The reading that lies farthest from the mean, if they scatter far more than the standards do."""
        readings, fit = self._entry, self.fit
        dof = f"{AS_IF_KNOWN:.0f}" if fit.points.absolute else fit.dof
        limit = f"SQRT(FINV({DISCORD_ALPHA},COUNT({readings})-1,{dof}))*{self._reading_sd}"
        highest, lowest = f"MAX({readings})", f"MIN({readings})"
        farthest = f"IF({highest}-{self.signal}>=({self.signal}-{lowest})*(1-1E-9),{highest},{lowest})"
        return only_if(f"AND({fit.scale}>0,STDEV({readings})>{limit})", farthest)

    def _end(self, end: str) -> str:
        """The interval is the signal ± t·u, read off the curve. An end that is open has no value."""
        sign = "-" if end == "low" else "+"
        shift = f"SIGN({self.slope})*{self.quantile(_INTERVAL_ALPHA)}*{self.signal_sd}"
        x, is_reached = self._crossing(self._own.within(end), f"({self.signal}{sign}{shift})")
        return only_if(f"AND({is_reached}=1,{sign}({x}-{self.x})>=-1E-9*ABS({self.x}))", x)


class Limits(_Curve):
    """The limits of a line, by ICH Q2 or DIN 32645 as the cell `method` says, and Mandel's test of it.

    The blank's scatter is that at the standard nearest to x = 0.
    """

    def __init__(self, analysis: Analysis, method: str) -> None:
        super().__init__(analysis)
        self.method = method
        points, sheet = self.fit.points, self.sheet.within("blank")
        distances = sheet.sparse_column("distance", f"{points.used.here}=1", f"ABS({points.x[0].here})")
        nearest = sheet.cell("nearest", points.x[0].at(distances.row_of(f"MIN({distances.all})")))
        self.blank_sd, self.slope = self.reading_sd(sheet, nearest), f"ABS({self.fit.coef(1)})"
        fit, checks = self.fit, analysis.last
        self._conditions = [
            f"{fit.scale}>0",
            f"{self.rises()}=1",
            f"OR({fit.is_exact}=1,{checks.share_left}>={LEAST_RANDOM_SHARE})",
        ]
        if isinstance(fit, Widened) and fit.points.sigma:
            like = combine(lambda sd: f"{fit.scale}*{sd}<={LIKE_THE_BLANK}*{self.blank_sd}", fit.points.sigma)
            uneven = sheet.cell("uneven", f"{LIKE_THE_BLANK}*{checks.rest.scale}*{checks.relative_sigma(nearest)}")
            self._conditions.append(f"OR({checks.is_weighted}=0,{dot(points.used, like)}>={FEWEST_LIKE_THE_BLANK})")
            self._conditions.append(f"OR({fit.is_sandwich}=0,{self.blank_sd}<={uneven})")

    def figure(self, part: str) -> str:
        bend = PowerTests(self.fit).square
        formulas = {
            "mandel_f": only_if(f"AND({bend.is_tested}=1,{bend.is_exact}=0)", bend.f),
            "mandel_p": only_if(f"{bend.is_tested}=1", bend.p),
            "lod": self.detection(),
            "loq": self.quantification(),
        }
        return only_if(f"{self.analysis.is_valid}=1", formulas[part])

    def _by_method(self, factor: float, din: str) -> str:
        formula = f'IF({self.method}="din",{din},{factor}*{self.blank_sd}/{self.slope})'
        return only_if(f"AND({','.join(self._conditions)})", formula)

    def detection(self) -> str:
        spread = f"SQRT({self.blank_sd}^2+{self.fit.cov(0, 0)})"
        return self._by_method(3.3, f"2*{self.quantile(2 * _LIMIT_ALPHA)}*{spread}/{self.slope}")

    def quantification(self) -> str:
        """x² = K·(s₀² + var a + 2x·cov(a, b) + x²·var b) with K = (3t/b)², by the form of the root that is stable."""
        fit, sheet = self.fit, self.sheet.within("loq")
        k = sheet.cell("k", f"(3*{self.quantile(_LIMIT_ALPHA)}/{self.slope})^2")
        constant = sheet.cell("constant", f"{k}*({self.blank_sd}^2+{fit.cov(0, 0)})")
        half = sheet.cell("half", f"-{k}*{fit.cov(0, 1)}")
        root = f"{constant}/({half}+SQRT({half}^2+(1-{k}*{fit.cov(1, 1)})*{constant}))"
        return self._by_method(10, only_if(f"{root}>0", root))
