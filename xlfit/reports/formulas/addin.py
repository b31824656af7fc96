"""The edition that calls the LSQ_ functions."""

from collections.abc import Sequence

from xlfit.labs.propagation import CHOICES
from xlfit.reports.formulas.calc import Calc, first, joined, quote, term, when
from xlfit.reports.formulas.cells import Cells
from xlfit.steps.fitting import (
    CALIBRATION_MODELS,
    CalibrationCurve,
    FitFigure,
    Fitting,
    Linear,
    Nonlinear,
    Series,
    Straightened,
)
from xlfit.steps.model import Choice, Source
from xlfit.text import Text

# LSQ_TEXT takes six values.
_MOST_VALUES = 6

_MISSING = Text(
    "The LSQ_ functions are missing here. Set them up with “xlfit install”, or save this file and run “xlfit recalc”. "
    "The portable edition of this report (“xlfit new --portable”) needs nothing installed.",
    "此处没有 LSQ_ 函数。请用“xlfit install”安装，或保存本文件后运行“xlfit recalc”。"
    "本报告的免安装版（“xlfit new --portable”）无需安装任何东西。",
)
_ZEROS = Text(
    "No result: this program hands empty cells to the LSQ_ functions as zeros, which would spoil the fit. "
    "Use the portable edition of this report (“xlfit new --portable”).",
    "没有结果：此程序把空单元格当作零传给 LSQ_ 函数，会使拟合出错。请改用本报告的免安装版（“xlfit new --portable”）。",
)
_STRAY = Text(" Look for a slip in reading No. {}.", "请检查第 {} 号数据是否记错。")


class AddIn(Cells):
    most_rows_in_full = 200

    def spell(self, source: Source) -> str:
        return source.call(self)

    def screen(self, fitting: Fitting, part: str) -> str:
        data, model, curve = self.data(fitting), self._model(fitting), fitting.curve
        if curve:
            data, model = f"[{curve.y.name}],[{curve.x.name}]", self._form(curve)
        asked = {"why": "passed", "rejected": "rows", "tests": "why"}.get(part, part)
        rule = f"{self.option_of(CHOICES['outlier_rule'])},[rule_alpha]"
        fitted = f"{self._sigma(fitting)},{_flag(fitting.origin)},{model},{self._start(fitting)}"
        arguments = f'{data},{rule},"{asked}","{self.lang}",{fitted},[alpha]'
        if part != "why":
            return f"LSQ_REJECTED({arguments},{_flag(fitting.even)})"
        why = f'LSQ_WHY("{self.lang}","LSQ_REJECTED",{arguments})'
        if isinstance(fitting.model, Nonlinear):
            # A slip can keep a curve from being fitted at all, and then shows as a y far from the others.
            stray = f'LSQ_REJECTED([{fitting.y.name}],"","grubbs")'
            why += "&" + when("", self.say(_STRAY[self.lang].split("{}"), [stray]))
        return why

    def finding_of(self, readings: str, size: int) -> str:
        return f'LSQ_REJECTED([{readings}],"","none","","finding","{self.lang}")'

    def say(self, pieces: Sequence[str], numbers: Sequence[str]) -> str:
        parts: list[str] = []
        opening = pieces[0]
        for start in range(0, len(numbers), _MOST_VALUES):
            values = numbers[start : start + _MOST_VALUES]
            *middle, closing = pieces[start + 1 : start + 1 + len(values)]
            text = "{}".join([opening, *middle, ""])
            # The piece between two calls is split, since the sign on either side of a number may call for brackets.
            split = len(closing) if start + _MOST_VALUES >= len(numbers) else int(closing[:1] in "²³^")
            text, opening = text + closing[:split], closing[split:]
            # A function drops the outer spaces of a text argument.
            before, core, after = text.partition(text.strip())
            parts += [before, Calc(f"LSQ_TEXT({quote(core)},{','.join(values)})"), after]
        return term(joined(*parts))

    def stated(self, value: str, u: str, unit: Calc) -> str:
        # With no uncertainty to round it by, a value would show its binary noise.
        value = f"IF({u}=0,IF({value}=0,0,ROUND({value},9-INT(LOG10(ABS({value}))))),{value})"
        return f'LSQ_FORMAT({value},{u},{unit},IF([digits]<3,[digits],"auto"),{self.option_of(CHOICES["rounding"])})'

    def obstacles(self) -> list[tuple[str, str]]:
        """Both are told by fitting three points with two gaps among them.

        The points rest on every input, since a spreadsheet works out only what rests on the cell that was changed.
        """
        self.page.hidden("probe", [Calc(f"0*COUNTA({','.join(self.page.inputs)})+1"), "", Calc('""'), 2, 4])
        self.page.define("probe_n", 'IFERROR(LSQ_LINE([probe],[probe],"n"),0)')
        cases = [("[probe_n]=0", _MISSING[self.lang])]
        if self.experiment.fittings:
            cases.append(("[probe_n]>3", _ZEROS[self.lang]))
        return cases

    # The arguments

    def data(self, fitting: Fitting) -> str:
        """y and x. Several x must stand side by side."""
        if len(fitting.x) == 1:
            return f"[{fitting.y.name}],[{fitting.x[0].name}]"
        name = "_and_".join(series.name for series in fitting.x)
        self.rows.column(name, *(f"[@{series.name}]" for series in fitting.x))
        return f"[{fitting.y.name}],[{name}]"

    def _model(self, fitting: Fitting) -> str:
        """As LSQ_REJECTED takes it. A calibration's is chosen once, from all the standards."""
        model = fitting.model
        if isinstance(model, Linear):
            return f'"poly{model.degree}"' if model.degree > 1 else '"line"'
        if isinstance(model, Nonlinear):
            return quote(model.model)
        asked, y, name = self.option_of(model.choice), f"[{fitting.y.name}]", self.rows.name("model_name")
        chosen = f'LSQ_CALIBRATE({y},{self.data(fitting)},"auto","model",0.05,"",{self._sigma(fitting)})'
        # In LibreOffice, text that an add-in returns in an array equals no other text until it has been copied by &.
        self.page.define(name, f'IF({asked}="auto",IFERROR({chosen}&"","line"),{asked})')
        return f"[{name}]"

    def _form(self, curve: Straightened) -> str:
        """The name of the form that is fitted."""
        self.page.define(f"{curve.number}_name", f"CHOOSE([{curve.number}],{','.join(map(quote, curve.forms))})")
        return f"[{curve.number}_name]"

    def _start(self, fitting: Fitting) -> str:
        model = fitting.model
        if not (isinstance(model, Nonlinear) and model.start):
            return '""'
        bounds = [model.bounds.get(parameter, (None, None)) for parameter in model.parameters]
        lower, upper = (["" if pair[end] is None else pair[end] or 0.0 for pair in bounds] for end in (0, 1))
        starts = [Calc(f"[{step}]") for step in model.start]
        return self.page.hidden(f"{fitting.tag}start", model.parameters, starts, lower, upper)

    def _sigma(self, fitting: Fitting) -> str:
        sigma = fitting.sigma
        if isinstance(sigma, Series):
            return f"[{sigma.name}]"
        return self.option_of(sigma) if isinstance(sigma, Choice) else f'"{sigma}"'

    def weights(self, fitting: Fitting) -> str:
        """keep and sigma."""
        return f"{_keep(fitting)},{self._sigma(fitting)}"

    # The calls

    def calibrate(self, fitting: Fitting, part: str, samples: str = "0") -> str:
        rest = f'"{part}",{"[alpha]" if part == "r0" else 0.05},{self.weights(fitting)}'
        return f"LSQ_CALIBRATE({samples},{self.data(fitting)},{self._model(fitting)},{rest})"

    def _call(self, fitting: Fitting, part: str) -> str:
        data, model = self.data(fitting), fitting.model
        alpha = "[alpha]" if part in ("f_critical", "r0") else '""'
        rest = f'"{part}",{alpha},{self.weights(fitting)}'
        if fitting.curve and fitting.may_be_auto:
            # Where y is substituted, "auto" never weights the line, and only the curve knows its uncertainties.
            return f'LSQ_LINE({data},"{part}",{alpha},{_keep(fitting)},IF([{fitting.curve.changes_y}]=1,"none","auto"))'
        if isinstance(model, Nonlinear):
            return f"LSQ_FIT({data},{self._model(fitting)},{self._start(fitting)},{rest})"
        if isinstance(model, CalibrationCurve):
            if part == "n":
                return f"LSQ_LINE({data},{rest})"
            if part == "r":
                return f"SQRT({self.calibrate(fitting, 'r2')})"
            return self.calibrate(fitting, "coef_sd" if part == "sd" else part)
        if model.origin:
            rest += ",TRUE"
        if model.degree > 1:
            return f"LSQ_POLY({data},{model.degree},{rest})"
        return f"{'LSQ_LINE' if fitting.is_line else 'LSQ_REGRESS'}({data},{rest})"

    def figure(self, wanted: FitFigure) -> str:
        fitting, part = wanted.fitting, wanted.part
        n, s = f"[{fitting.tag}n]", f"[{fitting.tag}s]"
        match part:
            case "k":
                rule = self.option_of(CHOICES["outlier_rule"])
                return f'IF({rule}="chauvenet",LSQ_CHAUVENET_K({n}),IF({rule}="3sigma",3,NA()))'
            case "worst":
                residuals = self._call(fitting, "residuals")
                return f"MAX(MAX({residuals}),-MIN({residuals}))/{s}"
            case "has_weights":
                return f"IF({self._call(fitting, 'sum_w')}={n},0,1)"
            case "model":
                places = enumerate(CALIBRATION_MODELS, 1)
                return first(*((f'{self._model(fitting)}="{name}"', Calc(place)) for place, name in places))
        row, column = (*wanted.index, 1, 1)[:2]

        def indexed(call: str) -> str:
            return f"INDEX({call},{row},{column})" if wanted.index else call

        of_line, curve = indexed(self._call(fitting, part)), fitting.curve
        if not (curve and fitting.may_be_auto and part in ("sd", "r0")):
            return of_line
        arguments = f'[{curve.y.name}],[{curve.x.name}],{self._form(curve)},"{part}",[alpha],{_keep(fitting)}'
        of_curve = indexed(f"LSQ_CURVE({arguments})")
        if wanted.index == (1,):  # the curve's is the uncertainty of a
            of_curve += f"/IF([{curve.logs_a}]=1,EXP([{fitting.tag}a]),1)"
        return f"IF([{curve.changes_y}]=1,{of_curve},{of_line})"


def _flag(value: bool) -> str:
    return "TRUE" if value else "FALSE"


def _keep(fitting: Fitting) -> str:
    return '""' if fitting.all_rows else f"[{fitting.keep}]"
