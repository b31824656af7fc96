"""The whole procedure in a cell: its working, and what it rejected and found."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

from xlfit import notes
from xlfit.cells.block import Block
from xlfit.cells.options import choice, read_switch
from xlfit.cells.points import read_points
from xlfit.core.curves import FORMS
from xlfit.core.findings import findings, weighting_words
from xlfit.core.fitters import fitter_for
from xlfit.core.outliers import RULES, Rule
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.functions import arguments
from xlfit.functions.arguments import Alpha01, Language, Model, OptionalX, Origin, Sigma, Start, XColumns, YData, chance
from xlfit.functions.fitting import note_beyond_reach, note_fit
from xlfit.functions.tables import labelled
from xlfit.registry import Arg, Array, Example, function
from xlfit.steps.rounds import HEADING, reasons, steps
from xlfit.text import Lang, Text


@lru_cache(maxsize=4)
def _procedure(
    y: Block,
    x: Block | None,
    sigma: Block | str | None,
    origin: bool,
    model: str,
    start: str,
    rule: Rule,
    alpha: float,
    even: bool = False,
) -> Procedure:
    """Remembered, since a sheet takes many parts from one run. Blocks are compared by identity; `start` is JSON.

    `LSQ_WHY` reads its ranges anew, so it never gets a remembered run, and hears every note.
    """
    fitter = fitter_for(model, origin and x is not None, json.loads(start))
    points = read_points(y, x, None, sigma, several_x=True)
    procedure = run_procedure(points.sample, fitter, rule, alpha, even)
    if notes.wanted():
        note_fit(procedure.fit, findings(procedure))
        note_beyond_reach(procedure.fit, rule)
    return procedure


_PARTS: dict[str, Callable[[Procedure, Lang], object]] = {
    "rows": lambda procedure, lang: ", ".join(map(str, procedure.rejected)),
    "suspects": lambda procedure, lang: ", ".join(map(str, procedure.suspects)),
    "why": lambda procedure, lang: reasons(procedure)[lang],
    "finding": lambda procedure, lang: findings(procedure)[lang],
    "passed": lambda procedure, lang: procedure.passed,
    "uneven": lambda procedure, lang: procedure.checks.uneven,
    "bends": lambda procedure, lang: procedure.checks.bends,
    "weighting": lambda procedure, lang: getattr(procedure.fit.sample.weighting, "name", None),
    "weighting_words": lambda procedure, lang: weighting_words(procedure.fit)[lang],
    "floor": lambda procedure, lang: getattr(procedure.fit.sample.weighting, "floor", None),
}

RuleName = Annotated[
    str,
    Arg(
        'The test for gross errors: "chauvenet" (default), "grubbs", "3sigma" or "none".',
        '粗差的判别准则："chauvenet"（默认）、"grubbs"、"3sigma" 或 "none"。',
        choice(RULES),
    ),
]


@function(
    summary=Text(
        "The five-step procedure as a table, with the numbers put in.", "拟合的五个步骤，逐轮列表并代入数值。"
    ),
    details=Text(
        "The result's line says what the checks found: readings that lie far from the rest, a bend or a drift, or a "
        "scatter that grows. The curves are {forms}.",
        "结果一行给出各项检验的发现：明显偏离其余各点的数据、弯曲或漂移、随信号增大的离散。可改直的曲线有 {forms}。",
    ).format(forms=", ".join(f"`{name}`" for name in FORMS)),
    example=Example(arguments.RESISTANCE, gives="round"),
)
def lsq_steps(
    y: YData,
    x: XColumns,
    alpha: Alpha01 = 0.01,
    lang: Language = "en",
    sigma: Sigma = None,
    rule: RuleName = "chauvenet",
    origin: Origin = False,
    model: Model = "line",
    start: Start = None,
) -> Array:
    procedure = _procedure(y, x, sigma, origin, model, json.dumps(start), Rule(rule), alpha)
    return labelled([HEADING, *steps(procedure)], lang)


@function(
    summary=Text(
        "The rows of y that the procedure rejects as gross errors, as text in the order of rejection.",
        "按完整步骤作为粗差剔除的各行的行号，按剔除顺序写成文本。",
    ),
    details=Text(
        "It runs the same procedure as LSQ_STEPS. `finding` says in words what the checks found, and `passed`, "
        "`uneven` and `bends` say it as TRUE or FALSE. `suspects` lists the rows that were kept but lie far from the "
        "rest. `weighting` names the relative weights that were used, "
        '`weighting_words` describes them, and `floor` is the c of those that "auto" chose.',
        "步骤与 LSQ_STEPS 相同。`finding` 用文字说明各项检验的发现，"
        "`passed`、`uneven` 和 `bends` 以 TRUE 或 FALSE 表示。`suspects` 列出予以保留但明显偏离其余各点的行。"
        '`weighting` 是所用相对权重的名称，`weighting_words` 是其说明，`floor` 是 "auto" 所选权重中的 c。',
    ),
    example=Example(arguments.RESISTANCE, gives="6"),
    alpha=chance("The significance level of Grubbs's test; 0.05 by default.", "格拉布斯检验的显著性水平，默认 0.05。"),
    part=Arg(
        '"rows" (default) lists them; "why" gives the test of the first three; "finding" and more.',
        '"rows"（默认）列出行号；"why" 给出前三个点的判别过程；另有 "finding" 等。',
        choice(_PARTS),
    ),
    r0_alpha=chance("The significance level of the R0 check; 0.01 by default.", "R0 检验的显著性水平，默认 0.01。"),
    even=Arg(
        "TRUE takes the scatter to be even without asking, as a course's lab does.",
        "TRUE 表示像课程实验那样认为离散均匀，不再检验。",
        read_switch,
    ),
)
def lsq_rejected(
    y: YData,
    x: OptionalX = None,
    rule: RuleName = "chauvenet",
    alpha: float = 0.05,
    part: str = "rows",
    lang: Language = "en",
    sigma: Sigma = None,
    origin: Origin = False,
    model: Model = "line",
    start: Start = None,
    r0_alpha: float = 0.01,
    even: bool = False,
) -> object:
    procedure = _procedure(y, x, sigma, origin, model, json.dumps(start), Rule(rule, alpha), r0_alpha, even)
    return _PARTS[part](procedure, lang)
