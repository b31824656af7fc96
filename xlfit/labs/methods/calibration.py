"""A calibration curve through standards, and the unknown samples that are read from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from xlfit.core.calibration.limits import detection_limit, quantification_limit
from xlfit.core.calibration.unknowns import read_unknowns
from xlfit.core.formula import Formula
from xlfit.core.linearity import BEND_ALPHA, mandel
from xlfit.core.sample import WEIGHTING_NAMES
from xlfit.labs.graphs import across
from xlfit.labs.lab import Entries, Room
from xlfit.labs.methods.fitted import FITTED_CURVE, PRODUCTS, WEIGHTS, FittedMethod
from xlfit.labs.profile import Profile
from xlfit.labs.results import stated_in_full
from xlfit.labs.schema import Section, is_number
from xlfit.labs.sections import UNCERTAINTY, VALUE, VERDICT, Chapter, Entry, Field, Item, Result, Styled, Table, Value
from xlfit.steps.fit_steps import fit_steps, line_rounds
from xlfit.steps.fitting import CALIBRATION_MODELS, CalibrationCurve, FitFigure, FitSource, Fitting, Series
from xlfit.steps.model import CellRef, Choice, Step, Summary, conditions, formula, known
from xlfit.steps.words import Case, Filled, FirstOf, Named, PerUnit, Words
from xlfit.text import Text

_MOST_SAMPLES, _MOST_REPLICATES = 1000, 24
_ACROSS, _IN_THE_BOX = 6, 4
# Each model on paper, its value at x, and the x at which it has the value y. `rising` is the sign of its slope.
_CURVES = (
    ("y = a + b·x", "a+b*x", "(y-a)/b"),
    ("y = a + b·x + c·x²", "a+b*x+c*x^2", "2*(y-a)/(b+rising*SQRT(b^2+4*c*(y-a)))"),
    ("y = d + (a − d)/(1 + (x/c)^b)", "IF(x=0,IF(b>0,a,d),d+(a-d)/(1+(x/c)^b))", "c*((a-y)/(y-d))^(1/b)"),
)

_UNKNOWNS, _SAMPLE = Text("Unknown samples", "待测样品"), Text("Sample", "样品")
_REPLICATES = Text("Replicate readings of y", "y 的平行测定值")
_SAMPLE_LISTS = Text("at most {samples} lists of at most {most} numbers", "最多 {samples} 个列表，每个最多 {most} 个数")
_READ_BACK, _CURVE = Text("Read back", "回算值"), Text("The calibration curve", "校准曲线")
_LINE = Text("The straight line, which is tried first", "先作直线拟合")
_MODEL, _LIMITS = Text("Model", "模型"), Text("Limits of a line, by", "直线的检出限，算法")
_MANDEL = Text(" (Mandel’s test: F = {mandel_f}, p = {mandel_p})", "（Mandel 检验：F = {mandel_f}，p = {mandel_p}）")
_LINE_CHOSEN = Text("A line, since no bend is shown", "未见弯曲，故取直线")
_BEND_CHOSEN = Text("A quadratic, since the standards bend", "标准系列弯曲，故取二次曲线")
_AS_ASKED, _BUT_BENT = Text("As chosen here", "按此处的选择"), Text(", although the standards bend", "，但标准系列弯曲")
_BENT = Text("The standards bend, so the curve is a quadratic. ", "标准系列弯曲，故校准曲线取二次曲线。")
_MISFIT = Text(
    "Over a quarter of the standards read back more than 20 % off: try other weights or another model. ",
    "超过四分之一的标准回算偏差大于 20 %：请改用别的权重或模型。",
)
_HEADS = (
    _SAMPLE,
    Text("From the mean signal ȳ", "由信号平均值 ȳ 求 x"),
    Text("95 %: x from", "95 % 下限"),
    Text("to", "95 % 上限"),
    VERDICT,
)
_OUTSIDE = Text("outside the calibrated range", "超出校准范围")
_BELOW_LOD, _BELOW_LOQ = Text("below the LOD", "低于检出限"), Text("below the LOQ", "低于定量限")
_INSIDE, _UNREACHED = Text("within the range", "在校准范围内"), Text("not on the curve", "不在曲线上")
_DISAGREE = Text("its two readings disagree", "两次读数不一致")
_CHECK_READING = Text("check the reading {{suspect_{n}}}", "请核对读数 {{suspect_{n}}}")
_NO_SAMPLE = Text(
    "The curve is calibrated. Now type the readings of a sample.", "校准曲线已建立。请输入待测样品的读数。"
)
_NONE_REACHED = Text("No result: the curve never reaches the samples’ signals.", "没有结果：曲线达不到样品的信号。")
_MORE = Text("The other samples are under “Result”.", "其余样品见“结果”一节。")
_LIMITS_METHOD = Choice("limits_method", ("ich", "din"), "ich")


@dataclass(frozen=True)
class ReadOff(FitSource):
    """A sample whose readings are in the input cells `entry`, read off the curve.

    The `part` is its "x", the "sd" of that, or the "low" or "high" end of its 95 % interval. Where its readings scatter
    far more than the standards do, "suspect" is the one that lies farthest out.
    """

    entry: CellRef
    part: str

    def value(self, working: Any) -> float:
        readings = working.numbers(self.entry)[None]
        found = read_unknowns(working.fit(self.fitting), readings)
        if self.part in ("low", "high"):
            return float(found.interval[0, int(self.part == "high")])
        return float(found.far_readings(readings)[0] if self.part == "suspect" else getattr(found, self.part)[0])

    def call(self, addin: Any) -> str:
        part, column = {"low": ("interval", 1), "high": ("interval", 2)}.get(self.part, (self.part, 1))
        return f"INDEX({addin.calibrate(self.fitting, part, f'[{self.entry}]')},1,{column})"

    def portable(self, edition: Any) -> str:
        return str(edition.sample(self.fitting, self.entry).figure(self.part))


@dataclass(frozen=True)
class OfTheLine(FitSource):
    """Mandel's test of the line through the standards ("mandel_f", "mandel_p"), or its limits ("lod", "loq")."""

    part: str
    method: Choice = _LIMITS_METHOD

    def value(self, working: Any) -> float:
        fit = working.fit(self.fitting)
        if self.part in ("lod", "loq"):
            limit = detection_limit if self.part == "lod" else quantification_limit
            return limit(fit, working.measured.chosen(self.method))
        test = mandel(fit)
        return float(getattr(test, self.part.removeprefix("mandel_"))) if test else math.nan

    def call(self, addin: Any) -> str:
        data, weights = addin.data(self.fitting), addin.weights(self.fitting)
        if self.part in ("lod", "loq"):
            return f"LSQ_{self.part.upper()}({data},{addin.option_of(self.method)},0.01,{weights})"
        return f'LSQ_LINEARITY({data},"{self.part}","",{weights})'

    def portable(self, edition: Any) -> str:
        return str(edition.standards(self.fitting, edition.option_of(self.method)).figure(self.part))


class Calibration(FittedMethod, name="calibration"):
    """A live report has cells in which to choose the weights and the model. An exercise has the lab's own."""

    keys = ("fit", "samples", "replicates")
    fit_keys = ("x", "y", "sigma", "model")
    example_keys = ("samples",)
    takes_samples = True
    column_keys = ()
    column_counts = range(2, 4)
    # A standard that misses the curve is shown read back, and it is for the analyst to prepare it again.
    usual_profile = Profile(outlier_rule="none")
    legend = Text(
        "Each standard is read back as a sample, in % of its x.",
        "回算值：把各标准当作样品求出的 x，以其配制浓度的百分数表示。",
    )

    def declare(self) -> None:
        self.samples = range(1, (self.lab.keys.whole("samples", 1, _MOST_SAMPLES) or _IN_THE_BOX) + 1)
        replicates = self.lab.keys.whole("replicates", 1, _MOST_REPLICATES) or _ACROSS
        self.replicates = math.ceil(replicates / _ACROSS) * _ACROSS  # whole rows of cells
        x, y = self.read_axes()
        model = self.fit_table.option("model", ("auto", *CALIBRATION_MODELS)) or "line"
        self.model_choice = Choice("choice_model", ("auto", *CALIBRATION_MODELS), model)
        sigma = self.read_sigma()
        if self.exercise and model in ("auto", "line"):
            self.screen(Fitting(y, (x,), sigma=sigma))
        else:
            weights = Choice("choice_weights", WEIGHTING_NAMES, sigma) if isinstance(sigma, str) else sigma
            self._declare_curve(Fitting(y, (x,), CalibrationCurve(self.model_choice), weights))
        self.residual_series(self.fitting, formula(f"a+b*{x.name}") if self.fitting.is_line else self._at(x.name))
        for n in self.samples:
            self._declare_sample(n)
        self.summarise("sample_count", "SUM", *(f"count_of_{n}" for n in self.samples))
        self.summarise("found_count", "COUNT", *(f"x_of_{n}" for n in self.samples))
        self.obstacles.append(Case(conditions("sample_count=0"), _NO_SAMPLE))
        self.obstacles.append(Case(conditions("found_count=0"), _NONE_REACHED))

    def _declare_curve(self, fitting: Fitting) -> None:
        """The chosen curve, and beside it the line through the same standards, for Mandel's test and the limits."""
        fitting = self.screen(fitting)
        line = Fitting(fitting.y, fitting.x, sigma=fitting.sigma, tag="line_", leader=fitting)
        self.asked_about, self.book_tag = line, line.tag
        x, is_line = fitting.x[0], conditions("model=1")
        self.add(*fit_steps(line), *fit_steps(line.first_round()))
        # A coefficient that the model lacks counts as 0.
        self.add(*(Step(f"curve_{name}", source=Summary("SUM", (f"p_{n}",))) for n, name in ((3, "c"), (4, "d"))))
        self.add(*(Step(name, source=OfTheLine(line, name)) for name in ("mandel_f", "mandel_p")))
        self.add(*(Step(name, source=OfTheLine(line, name), when=is_line) for name in ("lod", "loq")))
        recovery = formula(f"100*found/{x.name}", found=self._by_model(2, y=fitting.y.name))
        self.add(
            Step("model_asked", source=self.model_choice),
            Step("model", source=FitFigure(fitting, "model"), kind="count"),
            Step("rising", formula=formula("SIGN(line_b)")),
            Series("recovery", "100·x̂/x", _READ_BACK, "%", recovery, decimals=1),
            Series("kept_x", formula=formula(x.name), when=conditions("keep=1") + known(fitting.y.name)),
            Step("x_min", source=Summary("MIN", ("kept_x",))),
            Step("x_max", source=Summary("MAX", ("kept_x",))),
        )
        self.cautions.append(Case(conditions("model_asked=1", "model=2"), _BENT))
        # The usual acceptance rule of bioanalysis, at its widest: three quarters of the standards within 20 %.
        self.figures.over_rows("standards", "COUNT", "1", "kept_x>0")
        self.figures.over_rows("standards_read_well", "COUNT", "1", "kept_x>0", "ABS(recovery-100)<=20")
        self.cautions.append(Case(conditions("standards_read_well<0.75*standards"), _MISFIT))

    def _by_model(self, place: int, **names: str) -> Formula:
        line, quadratic, logistic = (curve[place] for curve in _CURVES)
        coefficients = {name: f"curve_{name}" for name in "cd"} | {"a": "p_1", "b": "p_2"}
        return formula(f"IF(model=1,{line},IF(model=2,{quadratic},{logistic}))", **coefficients, **names)

    def _at(self, x: str) -> Formula:
        return self._by_model(1, x=x)

    def _declare_sample(self, n: int) -> None:
        """By hand, x = (ȳ − a)/b with Massart's uncertainty; see `xlfit.core.calibration.unknowns`."""
        fitting, entry, x = self.fitting, f"sample_{n}", f"x_of_{n}"
        law = sd = None
        if fitting.is_line and not fitting.weighted:
            law = formula(f"(mean_of_{n}-a)/b")
            sd = formula(f"s/ABS(b)*SQRT(1/count_of_{n}+1/n+(result_{n}-x_mean)^2/sxx)")
        self.fields.append(self._name_field(n))
        self.add(Step(f"count_of_{n}", source=Summary("COUNT", (entry,)), kind="count"))
        self.summarise(f"mean_of_{n}", "AVERAGE", entry)
        self.add(Step(x, formula=law, source=ReadOff(fitting, entry, "x"), when=conditions(f"count_of_{n}>0")))
        result = Result(str(n), _SAMPLE, fitting.x[0].unit, label=Named(f"sample_name_{n}"))
        self.add_read_off(result, x, sd, ReadOff(fitting, entry, "sd"))
        for part in ("low", "high", "suspect"):
            self.add(Step(f"{part}_{n}", source=ReadOff(fitting, entry, part), when=known(f"result_{n}")))

    # The page

    def input_chapters(self) -> Iterator[Chapter]:
        rows: list[list[Item]] = []
        for n in self.samples:
            cells = [Entry(f"sample_{n}", self._name_field(n).default, group="samples", size=self.replicates)] * _ACROSS
            rows.append([self._name_field(n), *cells])
            rows += [["", *cells]] * (self.replicates // _ACROSS - 1)
        yield Chapter(_UNKNOWNS, [Table((), (_SAMPLE, PerUnit(_REPLICATES, self.fitting.y.unit)), rows)])

    def _name_field(self, n: int) -> Field:
        return Field(f"sample_name_{n}", Text(f"{_SAMPLE.en} {n}", f"{_SAMPLE.zh} {n}"), "sample_names", n - 1)

    def columns_of(self, fitting: Fitting) -> list[Series]:
        usual = super().columns_of(fitting)
        return [*PRODUCTS, *usual] if self.exercise else [*usual, self.series["recovery"]]

    def chapters(self) -> Iterator[Chapter]:
        yield self.graph(across("curve", FITTED_CURVE, self._at("span")))
        steps = [f"line_{name}" for name in line_rounds(self.asked_about) if name not in ("r0", "k", "worst")]
        yield Chapter(_LINE, [self.working_table(steps), self.weights_note()])
        yield Chapter(_CURVE, [self._choices(), *self._curve_tables(), self.check_table()])
        unit = self.fitting.x[0].unit
        limits: list[Item] = [Styled(_LIMITS, "text"), _LIMITS_METHOD]
        for name in ("lod", "loq"):
            limits += [Styled(PerUnit(name.upper(), unit), "caption"), Value(name)]
        samples = Table((1.4, 2, 1, 1, 2), _HEADS, [self._sample_row(n) for n in self.samples])
        yield self.result_chapter(Table((2.4, 1, 1, 1, 1, 1), (), [limits]), samples)

    def _choices(self) -> Table:
        """Each choice beside what came of it, and why."""
        bends = Case(conditions("model=1", f"mandel_p<{BEND_ALPHA}"), _BUT_BENT)
        asked = Case(conditions("model_asked>1"), (_AS_ASKED, bends))
        why = FirstOf((asked, Case(conditions("model=1"), _LINE_CHOSEN), Case(conditions("model=2"), _BEND_CHOSEN)))
        sigma = self.fitting.sigma
        weights: list[Item] = [WEIGHTS, sigma if isinstance(sigma, Choice) else ""]
        model: list[Item] = [_MODEL, self.model_choice]
        model.append(Styled(Case(known("n"), (why, Filled(_MANDEL), Text(".", "。"))), "text"))
        return Table((1.4, 1, 6), (), [[*weights, Styled(Named("weighting_words"), "text", lines=2)], model])

    def _curve_tables(self) -> Iterator[Table]:
        equation = FirstOf(tuple(Case(conditions(f"model={n}"), curve[0]) for n, curve in enumerate(_CURVES, 1)))
        values: list[Item] = [VALUE, *(Value(f"p_{n}") for n in range(1, 5))]
        sds: list[Item] = [UNCERTAINTY, *(Value(f"p_{n}_sd") for n in range(1, 5))]
        yield Table((3.4, 1, 1, 1, 1), (equation, *"abcd"), [values, sds])
        yield self.figures_table((("n", "r"), ("dof", "s")), (2.4, 1, 3, 1), [VALUE])

    def _sample_row(self, n: int) -> list[Item]:
        alarm = conditions(f"OR(result_{n}<x_min,result_{n}>x_max)")
        on_line = Case(conditions("model=1"), Filled(f"({{mean_of_{n}}} − {{p_1}})/{{p_2}}"))
        working = Styled(FirstOf((on_line,), Filled(f"ȳ = {{mean_of_{n}}}")), "value")
        numbers: list[Item] = [working, Value(f"low_{n}"), Value(f"high_{n}")]
        return [Named(f"sample_name_{n}"), *numbers, Styled(self._doubts(n), "value", alarm=alarm)]

    def _doubts(self, n: int, before: Words = "") -> Words:
        x = f"result_{n}"
        below_lod = Case(conditions(f"{x}<lod"), ("; ", _BELOW_LOD))
        cases = (
            Case(conditions(f"OR({x}<x_min,{x}>x_max)"), (before, _OUTSIDE, below_lod)),
            Case(conditions(f"{x}<lod"), (before, _BELOW_LOD)),
            Case(conditions(f"{x}<loq"), (before, _BELOW_LOQ)),
            Case(known(x), "" if before else _INSIDE),
            Case(conditions(f"count_of_{n}>0", "found_count>0"), _UNREACHED),
        )
        # Of two readings, either may be wrong.
        named = FirstOf((Case(conditions(f"count_of_{n}>2"), Filled(_CHECK_READING.format(n=n))),), _DISAGREE)
        return FirstOf(cases), Case(known(f"suspect_{n}"), (Text("; ", "；"), named))

    def statement(self) -> list[Words]:
        lines: list[Words] = []
        for n in self.samples[:_IN_THE_BOX]:
            stated = Case(known(f"result_{n}"), stated_in_full(self.results[n - 1]))
            words = Named(f"sample_name_{n}"), ": ", stated, self._doubts(n, Text(", ", "，"))
            lines.append(Case(conditions(f"count_of_{n}>0"), words))
        return [*lines, _MORE] if len(self.samples) > _IN_THE_BOX else lines

    # Room for samples

    def example_entries(self, example: Section) -> Entries:
        def are_replicates(item: object) -> bool:
            return isinstance(item, list) and len(item) <= self.replicates and all(map(is_number, item))

        wanted = _SAMPLE_LISTS.format(samples=len(self.samples), most=self.replicates)
        return self.sample_entries(example.items("samples", wanted, are_replicates, len(self.samples)), ())

    def sample_entries(self, samples: Sequence[Sequence[float]], names: Sequence[str]) -> Entries:
        padded = ([*map(float, sample), *[None] * (self.replicates - len(sample))] for sample in samples)
        entries: Entries = {"samples": [cell for sample in padded for cell in sample]}
        return {**entries, "sample_names": names} if names else entries

    def room_for(self, room: Room) -> dict[str, Any]:
        changes = super().room_for(room)
        if room.samples > len(self.samples):
            changes["samples"] = room.samples
        if room.replicates > self.replicates:
            changes["replicates"] = room.replicates
        return changes
