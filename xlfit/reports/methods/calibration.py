"""A calibration line, and the unknowns that are read from it."""

from xlfit.reports import fields
from xlfit.reports.calc import Calc, first, joined, when
from xlfit.reports.lab import REPLICATES, SAMPLES
from xlfit.reports.methods.line import Line
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import figure, per_unit, unit_of
from xlfit.reports.results import Estimate, write_results
from xlfit.text import Text

_UNKNOWNS, _SAMPLE = Text("Unknown samples", "待测样品"), Text("Sample", "样品")
_REPLICATES = Text("Replicate readings of y", "y 的平行测定值")
_LIMITS = Text("Method for the limits", "检出限的算法")
_HEADS = (
    _SAMPLE,
    Text("x = (ȳ − a)/b", "x = (ȳ − a)/b"),
    Text("95 % interval of x", "x 的 95 % 置信区间"),
    Text("Verdict", "判定"),
)
_OUTSIDE = Text("outside the calibrated range", "超出校准范围")
_BELOW_LOD, _BELOW_LOQ = Text("below the LOD", "低于检出限"), Text("below the LOQ", "低于定量限")
_INSIDE = Text("within the range", "在校准范围内")
_NO_SAMPLE = Text(
    "The line is calibrated. Now type the readings of a sample.", "校准直线已建立。请输入待测样品的读数。"
)
_UNREAD = Text("No result. Sample {n}: ", "没有结果。样品 {n}：")
_SAMPLES = range(1, SAMPLES + 1)


class Calibration(Line):
    def write_inputs(self, page: Page) -> None:
        page.section(_UNKNOWNS)
        starts = [0, *range(page.columns - REPLICATES, page.columns)]
        page.row(Box(_SAMPLE, "stub"), Box(per_unit(_REPLICATES[self.lang], self.y_unit), "head"), starts=starts[:2])
        validation = fields.numbers(self.lang)
        for n in _SAMPLES:
            name = Box(f"{_SAMPLE[self.lang]} {n}", "field", f"sample_names sample_name_{n}")
            reading = Box(None, "input", f"samples sample_{n}", validation=validation)
            page.row(name, *[reading] * REPLICATES, starts=starts)

    def _inverse(self, n: int, part: str) -> str:
        return f'LSQ_INVERSE([sample_{n}],[{self.y}],[{self.x}],"{part}",0.05,[keep])'

    def write_results(self, page: Page) -> None:
        unit = unit_of(self.lab, self.lab.x)
        limits = [
            box
            for name in ("LOD", "LOQ")
            for box in (
                Box(per_unit(name, unit), "caption"),
                figure(
                    self.fit.if_passed(f"LSQ_{name}([{self.y}],[{self.x}],[limits_method],0.01,[keep])"), name.lower()
                ),
            )
        ]
        method = fields.choice("limits_method", self.lang, ("ich", "din"), "ich")
        page.row(Box(_LIMITS, "text"), method, *limits, shares=(2.4, 1, 1, 1, 1, 1))
        page.row(height=5)
        page.hidden_column("kept_x", 'IF([@keep]=1,IFERROR([@plot_x],""),"")')
        page.table((1.4, 2, 2, 2), _HEADS, [])
        for n in _SAMPLES:
            x, known = f"[result_{n}]", f'[result_{n}]<>""'
            working = page.say("({mean} − {a})/{b}", mean=Calc(f"AVERAGE([sample_{n}])"))
            verdict = first(
                (f"{x}<N([lod])", _BELOW_LOD[self.lang]),
                (f"{x}<N([loq])", _BELOW_LOQ[self.lang]),
                otherwise=_INSIDE[self.lang],
            )
            outside = joined(_OUTSIDE[self.lang], first((f"{x}<N([lod])", f"; {_BELOW_LOD[self.lang]}")))
            verdict = first((f"OR({x}<MIN([kept_x]),{x}>MAX([kept_x]))", outside), otherwise=verdict)
            page.row(
                Box(Calc(f'[sample_name_{n}]&""')),
                Box(when(known, working), "value"),
                *(figure(when(known, f"{end}({self._inverse(n, 'interval')})")) for end in ("MIN", "MAX")),
                Box(when(known, verdict), "value", f"flag_{n}"),
                shares=(1.4, 2, 1, 1, 2),
            )
            page.alarm(f"flag_{n}", f'AND([flag_{n}]<>"",[flag_{n}]<>"{_INSIDE[self.lang]}")')
        estimates = [Estimate(self._inverse(n, "x"), self._inverse(n, "sd")) for n in _SAMPLES]
        write_results(page, self.lab, estimates, [per_unit(Calc(f"[sample_name_{n}]"), unit) for n in _SAMPLES])

    def problems(self, page: Page) -> list[tuple[str, str]]:
        cases: list[tuple[str, str]] = [("COUNTA([samples])=0", _NO_SAMPLE[self.lang])]
        for n in _SAMPLES:
            why = f'LSQ_WHY("{self.lang}","LSQ_INVERSE",[sample_{n}],[{self.y}],[{self.x}],"x",0.05,[keep])'
            unread = f"IF(COUNTA([sample_{n}])>0,ISERROR({self._inverse(n, 'x')}),FALSE)"
            cases.append((unread, joined(_UNREAD.format(n=n)[self.lang], Calc(why))))
        return cases

    @property
    def statement_lines(self) -> int:
        return SAMPLES

    def statement(self, page: Page) -> Calc:
        parts = []
        for n in _SAMPLES:
            flag = first((f'[flag_{n}]="{_INSIDE[self.lang]}"', ""), otherwise=joined(", ", Calc(f"[flag_{n}]")))
            stated = joined(Calc("CHAR(10)"), Calc(f"[sample_name_{n}]"), ": ", Calc(f"[stated_{n}]"), flag)
            parts.append(first((f'[stated_{n}]<>""', stated)))
        return Calc(f"MID({joined(*parts)},2,999)")
