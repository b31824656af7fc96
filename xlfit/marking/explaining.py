"""Words that explain a mistake to the student who made it, with that student's own numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

from xlfit.core.formula import Name
from xlfit.core.rounding import figure as shown
from xlfit.marking.diagnosis import Account, Finding
from xlfit.marking.known_mistakes import Key, Route
from xlfit.marking.submission import Paper
from xlfit.marking.tolerance import Figure
from xlfit.marking.verdicts import Code
from xlfit.steps.document import WorkedOut, equation_of
from xlfit.steps.model import Step, Summary
from xlfit.text import Text, listing, sentences

_ALTERED = Text("You worked with values other than those given.", "你没有使用给定的数值。")
_SWAPPED = Text(
    "You fitted x against y, which gives the slope {own}. Fitting y against x gives {right}.",
    "你把 x 对 y 作了拟合，得斜率 {own}；以 y 对 x 拟合，斜率为 {right}。",
)
_N_MINUS_1 = Text(
    "You divided the sum of squared residuals by n − 1 = {own:g}. The fit leaves {right:g} degrees of freedom, so "
    "divide by {right:g}.",
    "你用 n − 1 = {own:g} 去除残差平方和；此拟合的自由度为 {right:g}，应除以 {right:g}。",
)
_OTHER_METHOD = Text(
    "The numbers are those of {method}, which this lab does not ask for.",
    "答案是用{method}算得的，而本实验要求的不是此方法。",
)
_KEPT = Text(
    "You kept reading No. {rows}, which the course’s rule rejects as a gross error.",
    "你保留了第 {rows} 号数据，而按课程的准则它是粗差，应当剔除。",
)
_HOW_FAR = Text(
    "No. {row} lies {score} standard deviations from the fit, and the limit is {limit}.",
    "第 {row} 号数据偏离拟合值 {score} 倍标准差，而界限是 {limit} 倍。",
)
_DROPPED = Text(
    "The numbers are those without reading No. {rows}, which the course’s rule keeps.",
    "答案是去掉第 {rows} 号数据后算得的，而按课程的准则它应当保留。",
)
_COLUMN_ROUNDED = Text(
    "You rounded the calculated x or y to {digits} digits before the fit.",
    "你在拟合前把算得的 x 或 y 修约到了 {digits} 位。",
)
_ROUNDED = Text(
    "You worked from rounded figures, such as {rounded} for {exact}. Round nothing until the stated result.",
    "你用了修约过的数，例如把 {exact} 取为 {rounded}。表示最终结果之前不要修约。",
)
_FACTOR = Text("Your number is {factor} times too large.", "你的数值大了 {factor} 倍。")
_DIVISOR = Text("Your number is {factor} times too small.", "你的数值只有应得值的 {factor} 分之一。")
_CHECK_UNITS = Text("Check the units of the numbers that you put in.", "请检查代入各量的单位。")
_GIVES = Text("That gives {own} in place of {right}.", "因此得到 {own}，而不是 {right}。")
_TOO_SHORT = Text(
    "{own} has too few digits for {right}. Give at least {digits} significant figures.",
    "把 {right} 写成 {own}，位数太少。至少应保留 {digits} 位有效数字。",
)
_R_TOO_SHORT = Text(
    "{own} has too few digits for {right}. Give R to three digits at least, and up to its first that is not 9.",
    "把 {right} 写成 {own}，位数太少。R 至少取三位，并应写到第一个不是 9 的数字。",
)
_WORKED = Text("From your readings: {working}.", "由你的数据：{working}。")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_WORKING = 160


@dataclass(frozen=True)
class Explainer:
    """Explains the findings of one `account`."""

    paper: Paper
    key: Key
    account: Account

    def figure(self, figure: Figure, finding: Finding) -> Text:
        """Why a number is wrong. Where no known mistake explains it, the right working is shown."""
        right = self.key.working[figure.step]
        values = {"own": shown(figure.written.value), "right": shown(right)}
        if not finding.codes:
            return _WORKED.format(working=self._worked(self.key.experiment.steps[figure.step]))
        if "digits" in finding.codes:
            words = _R_TOO_SHORT if figure.kind == "correlation" else _TOO_SHORT
            return words.format(digits=figure.needed_digits, **values)
        causes = [words for code in finding.codes for words in self._cause(code, finding)]
        return sentences([*causes, _GIVES.format(**values)])

    def rejected(self, finding: Finding) -> Text | None:
        causes = [words for code in finding.codes for words in self._cause(code, finding)]
        return sentences(causes) if causes else None

    def route_notes(self) -> list[Text]:
        """What the code of a mistake does not tell: which reading was dropped, and which method was used."""
        codes: tuple[Code, ...] = ("point-dropped", "other-method")
        return [words for code in codes if code in self.account.codes for words in self._cause(code, Finding("wrong"))]

    def _cause(self, code: Code, finding: Finding) -> Iterator[Text]:
        route, own, right = self.account.route, self.account.workings[0], self.key.working
        tag = self.key.fittings[0].tag if self.key.fittings else ""
        if code == "altered":
            yield _ALTERED
        elif code == "axes-swapped":
            yield _SWAPPED.format(own=shown(own[f"{tag}b"]), right=shown(right[f"{tag}b"]))
        elif code == "n-minus-1":
            dof = own.fit(self.key.fittings[0]).dof
            yield _N_MINUS_1.format(own=own[f"{tag}dof"], right=dof)
        elif code == "other-method" and route.slope_method:
            yield _OTHER_METHOD.format(method=route.slope_method.name)
        elif code == "outlier-kept":
            yield _KEPT.format(rows=self._only_in(self.key.course, route))
            yield from self._how_far(route)
        elif code == "point-dropped":
            yield _DROPPED.format(rows=self._only_in(route, self.key.course))
        elif code == "rounded-early" and finding.rounded:
            exact, rounded = max(
                finding.rounded.values(), key=lambda pair: abs(pair[1] / pair[0] - 1) if pair[0] else 0
            )
            yield _ROUNDED.format(exact=shown(exact), rounded=shown(rounded))
        elif code == "rounded-early":
            yield _COLUMN_ROUNDED.format(digits=route.digits)
        elif code == "unit-factor":
            size = abs(finding.power)
            factor = str(10**size) if size < 4 else f"10{str(size).translate(_RAISED)}"
            yield (_FACTOR if finding.power > 0 else _DIVISOR).format(factor=factor)
            yield _CHECK_UNITS

    def _only_in(self, one: Route, other: Route) -> Text:
        """The numbers of the readings that one route leaves out and the other does not."""
        fits = zip(self.key.fittings, one.dropped, other.dropped, strict=True)
        numbers = {each for fitting, own, rest in fits for each in self.paper.printed(set(own) - set(rest), fitting)}
        return listing(sorted(numbers, key=int))

    def _how_far(self, route: Route) -> list[Text]:
        """By how much the first reading that a route wrongly keeps fails the rule."""
        for fitting, dropped in zip(self.key.fittings, route.dropped, strict=True):
            for made in self.key.procedure(fitting).rounds:
                if made.rejects and made.worst_row not in dropped:
                    [row] = self.paper.printed([made.worst_row], fitting)
                    return [_HOW_FAR.format(row=row, score=f"{made.score:.3f}", limit=f"{made.limit:.3f}")]
        return []

    def _worked(self, step: Step) -> str:
        """A step's formula with the numbers put in, and its value; the value alone if it has no short formula."""
        working, value = self.key.working, shown(self.key.working[step.name])
        if isinstance(step.source, Summary) and step.source.function == "AVERAGE":
            readings = [shown(each) for each in working.numbers(step.source.names[0]).tolist()]
            return f"({' + '.join(readings)})/{len(readings)} = {value}"
        if step.formula is None:
            return value
        if isinstance(step.formula.tree, Name):
            return self._worked(self.key.experiment.steps[step.formula.tree.name])
        numbers = str(WorkedOut.of(equation_of(step, working.experiment.steps, brief=True), working))
        is_short = step.formula.names and "if(" not in numbers and 0 < len(numbers + value) < _LONGEST_WORKING
        return f"{numbers} = {value}" if is_short else value
