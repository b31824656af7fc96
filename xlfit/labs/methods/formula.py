"""The direct fit of a model, with a linear system beside it where the lab has rearranged the model into one."""

import re
from collections.abc import Iterator

from xlfit.core.fitters import MODELS
from xlfit.core.formula import Formula, Name, on_paper, parse
from xlfit.labs.graphs import across
from xlfit.labs.methods.fitted import FITTED_CURVE, PARAMETER, FittedMethod
from xlfit.labs.schema import LONGEST_FORMULA, is_text
from xlfit.labs.sections import UNCERTAINTY, VALUE, Chapter, Item, Piece, Result, Styled, Table, Value
from xlfit.steps.fit_steps import MODEL_ROUNDS
from xlfit.steps.fitting import FitFigure, Fitting, Linear, Nonlinear, Series
from xlfit.steps.model import Step, formula, renamed
from xlfit.text import Text

_MOST_PARAMETERS = 8
_VARIABLE = re.compile(r"[xy][0-9]*", re.IGNORECASE)

_PARAMETERS = Text("Parameters", "拟合参数")
_SYSTEM = Text("The linear system beside the direct fit", "矛盾方程组与直接拟合的比较")
_DIRECT, _SOLVED = Text("Direct fit", "直接拟合"), Text("Linear system", "矛盾方程组")
_UNKNOWN = Text("Unknown", "未知数")
_SCATTER = Text("Scatter σs of {symbol}", "{symbol} 的剩余标准差 σs")
_COUNT = Text(
    f"must have from 1 to {_MOST_PARAMETERS} parameters to fit.", f"应有 1 到 {_MOST_PARAMETERS} 个待定参数。"
)
_NO_PARAMETER = Text(
    "uses {symbol}, which is no column, and cannot name a parameter.", "用到的 {symbol} 不是数据列，也不能用作参数名。"
)
_FORMULAS = Text("a list of 1 to 6 formulas", " 1 到 6 个公式组成的列表")


class AnyFormula(FittedMethod, name="formula"):
    keys = ("constants", "fit", "results", "system")
    fit_keys = ("x", "y", "sigma", "model", "start")

    def declare(self) -> None:
        x, y = self.read_axes()
        self.x_symbol = str(x.symbol)
        self.law, symbols = self._read_model()
        self.parameters = {symbol: f"p_{place}" for place, symbol in enumerate(symbols, 1)}
        # The fit gets the model's constants and earlier results as further variables, which are the same in every row.
        fixed = [symbol for symbol in self.law.names if symbol not in (*symbols, self.x_symbol)]
        variables = (x, *(Series(f"fixed_{self.names[each]}", formula=formula(self.names[each])) for each in fixed))
        in_variables = renamed(self.law, {symbol: f"x{n}" for n, symbol in enumerate([self.x_symbol, *fixed], 1)})
        bounds = self._read_start()
        has_start = "start_p_1" in self.steps or "system" in self.lab.definition
        start = tuple(f"start_{step}" for step in self.parameters.values()) if has_start else ()
        model = Nonlinear(self._model_name or in_variables.text, symbols, start, bounds)
        fitting = self.screen(Fitting(y, variables, model, self.read_sigma()))
        self.residual_series(fitting, self._at(x.name))
        if "system" in self.lab.definition:
            self._declare_system()
        self.add_results(self.parameters, [Result(symbol, PARAMETER, "", Name(symbol)) for symbol in symbols])

    def _read_model(self) -> tuple[Formula, tuple[str, ...]]:
        """The model, and its parameters: the symbols in it that stand for nothing else."""
        fit = self.fit_table
        if self._model_name:
            law = parse(MODELS[self._model_name].formula)
            return renamed(law, {"x": self.x_symbol}), tuple(name for name in law.names if name != "x")
        law = fit.parsed("model")
        if "x" not in self.names:
            law = renamed(law, {"x": self.x_symbol})
        parameters = tuple(name for name in law.names if name not in (*self.names, self.x_symbol))
        for name in filter(_VARIABLE.fullmatch, parameters):
            raise fit.fault("model", _NO_PARAMETER.format(symbol=name))
        if not 1 <= len(parameters) <= _MOST_PARAMETERS:
            raise fit.fault("model", _COUNT)
        return fit.checked("model", law, [self.x_symbol], [*self.known.symbols, *parameters]), parameters

    @property
    def _model_name(self) -> str:
        """The name that the lab file gives in place of a formula, if it does."""
        name = str(self.fit_table.values.get("model")).strip().lower()
        return name if name in MODELS and MODELS[name].is_nonlinear else ""

    def _read_start(self) -> dict[str, tuple[float | None, float | None]]:
        """Add the steps `start_p_N` for the starting values that the lab gives, and return its bounds."""
        given, bounds = self.fit_table.section("start", self.parameters), {}
        for symbol, step in self.parameters.items():
            if isinstance(given.values.get(symbol), dict):
                table = given.section(symbol, ("value", "min", "max"))
                value, bounds[symbol] = table.number("value"), (table.number("min"), table.number("max"))
            else:
                value = given.number(symbol)
            if value is not None:
                self.define(f"start_{step}", repr(value))
            elif given.values and "system" not in self.lab.definition:
                self.add(Step(f"start_{step}"))
        return bounds

    def _at(self, x: str, tag: str = "") -> Formula:
        """The model at x, with the parameters in the steps `{tag}p_N`."""
        parameters = {symbol: tag + step for symbol, step in self.parameters.items()}
        return renamed(self.law, {**self.names, **parameters, self.x_symbol: x})

    def _declare_system(self) -> None:
        """y = a1·x1 + a2·x2 + …, solved once for all readings, to start the direct fit, and once for those kept."""
        system = self.lab.keys.section("system", ("y", "x", "parameters"))
        system.need("x", "parameters")
        texts = system.items("x", _FORMULAS, lambda item: is_text(item, LONGEST_FORMULA), 6)
        self.system_y = system.formula("y", self.columns, self.names)
        self.system_x = [system.formula("x", self.columns, self.names, text) for text in texts or [""]]
        unknowns = [f"a{n}" for n in range(1, len(self.system_x) + 1)]
        solved = system.section("parameters", self.parameters)
        self.solutions = {symbol: solved.formula(symbol, unknowns, ()) for symbol in self.parameters}
        y = Series("system_y", "y", formula=self.in_series(self.system_y))
        x = [Series(f"system_x{n}", "x", formula=self.in_series(each)) for n, each in enumerate(self.system_x, 1)]
        self.add(y, *x)
        for tag, leader in (("start_", None), ("system_", self.fitting)):
            fitting = Fitting(y, tuple(x), Linear(origin=True), tag=tag, leader=leader, all_rows=leader is None)
            self.add(*(Step(tag + name, source=FitFigure(fitting, "coef", (n,))) for n, name in enumerate(unknowns, 1)))
            for symbol, step in self.parameters.items():
                solution = renamed(self.solutions[symbol], {name: tag + name for name in unknowns})
                self.steps.setdefault(tag + step, Step(tag + step, formula=solution))
        misses = formula("y-hat", y=self.fitting.y.name, hat=self._at(self.fitting.x[0].name, "system_"))
        self.figures.over_rows("system_squares", "SUMSQ", misses, "keep=1")
        self.define("system_s", "SQRT(system_squares/dof)", "system_squares>0")

    def chapters(self) -> Iterator[Chapter]:
        yield self.graph(across("curve", FITTED_CURVE, self._at("span")))
        rounds = self.rounds(MODEL_ROUNDS)
        law = Styled(f"{self.fitting.y.symbol} = {on_paper(self.law.tree)}", "text")
        yield Chapter(rounds.title, [law, *rounds.pieces])
        yield self.checks()
        if "system" in self.lab.definition:
            yield Chapter(_SYSTEM, list(self._system_pieces()))
        elif "results" in self.lab.definition:
            rows: list[list[Item]] = [[symbol, Value(p), Value(f"{p}_sd")] for symbol, p in self.parameters.items()]
            yield Chapter(_PARAMETERS, [Table((1, 1, 1), (PARAMETER, VALUE, UNCERTAINTY), rows)])
        yield self.result_chapter()

    def _system_pieces(self) -> Iterator[Piece]:
        equation = " + ".join(f"a{n}·x{n}" for n in range(1, len(self.system_x) + 1))
        yield Styled(f"y = {equation},    y = {on_paper(self.system_y.tree)}", "text")
        unknowns: list[list[Item]] = [
            [f"x{n} = {on_paper(x.tree)}", Styled(f"a{n}", "value"), Value(f"system_a{n}")]
            for n, x in enumerate(self.system_x, 1)
        ]
        yield Table((2.4, 2, 3), ("x", _UNKNOWN, VALUE), unknowns)
        compared: list[list[Item]] = [
            [f"{symbol} = {on_paper(self.solutions[symbol].tree)}", *map(Value, (f"system_{p}", p, f"{p}_sd"))]
            for symbol, p in self.parameters.items()
        ]
        compared.append([_SCATTER.format(symbol=self.fitting.y.symbol), Value("system_s"), Value("s"), ""])
        yield Table((2.4, 2, 1, 2), (PARAMETER, _SOLVED, _DIRECT, UNCERTAINTY), compared)
