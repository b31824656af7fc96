"""What a report says of a fit in words: its checks, and why it gives no result."""

from xlfit.reports.calc import Calc, first, joined, when
from xlfit.reports.fit import Fit
from xlfit.reports.lab import Lab
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import block, unit_of
from xlfit.text import Text

_NO_ADD_IN = Text(
    "The LSQ_ functions are missing here. Set them up with “xlfit install”, or save this file and run “xlfit recalc”.",
    "此处没有 LSQ_ 函数。请用“xlfit install”安装，或保存本文件后运行“xlfit recalc”。",
)
_BLANK = Text("No result yet. Type your readings into the shaded cells.", "尚无结果。请在带底色的单元格中输入数据。")
_NOT_YET = Text("No result yet. ", "尚无结果。")
_FAILS = Text(
    "The R0 check fails{which}: {what} does not describe these readings, so no result is stated.",
    "R0 检验未通过{which}：{what}不能描述这组数据，不给出结果。",
)
_SUSPECT = Text(
    " Without reading No. {row} it would pass: look for a slip there.",
    "去掉第 {row} 号数据即可通过，请检查该数据是否记错。",
)
_STRAY = Text(" Look for a slip in reading No. {rows}.", "请检查第 {rows} 号数据是否记错。")
_NO_REFIT = Text(
    "No result: the readings that are left cannot be fitted, or a course setting is not valid.",
    "没有结果：剔除后的数据无法拟合，或课程设置有误。",
)

_R0_CHECK = Text("R0 check", "R0 检验")
_PASS = Text(
    "|R| = {r} ≥ R0 = {~r0} (n = {~n}, α = {profile_alpha}). Passed: {what} describes the readings.",
    "|R| = {r} ≥ R0 = {~r0}（n = {~n}，α = {profile_alpha}），通过：{what}能够描述这组数据。",
)
_FAIL = Text(
    "|R| = {r} < R0 = {~r0} (n = {~n}, α = {profile_alpha}). Failed: the procedure stops here.",
    "|R| = {r} < R0 = {~r0}（n = {~n}，α = {profile_alpha}），未通过：处理到此为止。",
)
_GROSS = Text("Gross errors", "粗差判别")
_NO_RULE = Text("The course rejects no readings.", "本课程不剔除数据。")
_GRUBBS, _CHAUVENET = Text("Grubbs’s test", "格拉布斯准则"), Text("Chauvenet’s criterion", "肖维涅准则")
_NONE = Text("{rule} rejects no reading.", "按{rule}，没有粗差。")
_POWERLESS = Text(" With five points or fewer it never can.", "点数不超过 5 时，该准则不可能剔除任何点。")
_ONE = Text(
    "{rule} rejects reading No. {rows} ({symbol} = {x}{unit}). ",
    "按{rule}，剔除第 {rows} 号数据（{symbol} = {x}{unit}）。",
)
_SEVERAL = Text("{rule} rejects readings No. {rows}. ", "按{rule}，剔除第 {rows} 号数据。")
_REFIT = Text("Refit", "重新拟合")
_NO_NEED = Text("None is needed.", "无需重新拟合。")
_F_CHECK = Text("F check", "F 检验")
_F_PASS = Text(
    "F = {f} > Fα({m}, {~dof}) = {~f_critical}. The regression is significant.",
    "F = {f} > Fα({m}, {~dof}) = {~f_critical}，回归显著。",
)
_F_FAIL = Text(
    "F = {f} ≤ Fα({m}, {~dof}) = {~f_critical}. The regression is not significant.",
    "F = {f} ≤ Fα({m}, {~dof}) = {~f_critical}，回归不显著。",
)


_CHECKED = "COUNT([~r],[~r0])=2"


def problem(page: Page, fit: Fit) -> Calc:
    """Why a fit gives no result, or empty text."""
    lang, data = page.lang, f"[{fit.y}],[{fit.x}]"
    why = Calc(fit.why or f'LSQ_WHY("{lang}","{fit.function}",{data}{fit.more},"f_critical",[profile_alpha])')
    if fit.tested:  # a slip can keep a curve from being fitted at all, and then shows as a y far from the others
        slip = page.say(_STRAY, rows=Calc(f'LSQ_REJECTED([{fit.y}],"","grubbs")'))
    else:
        slip = page.say(_SUSPECT, row=Calc(f"LSQ_SUSPECT({data},[profile_alpha])"))
    hint, fails = Calc(f'IFERROR({slip},"")'), page.say(_FAILS, what=fit.what, which=fit.which)
    return first(
        (fit.own("[~passed]>0"), ""),
        ("COUNTA([data])=0", _BLANK[lang]),
        (fit.own(_CHECKED), fails),
        (fit.own("[~all_passed]>0"), _NO_REFIT[lang]),
        (fit.own(_CHECKED, last=False), joined(fails, hint)),
        otherwise=Calc(f'IFERROR({joined(_NOT_YET[lang], why, hint)},"{_NO_ADD_IN[lang]}")'),
    )


def write_checks(page: Page, lab: Lab, fit: Fit, f_check: bool = False) -> None:
    lang, screened = page.lang, fit.own('[~listed]<>""')
    refit = first((fit.own('[~rejected]=""'), _NO_NEED[lang]), otherwise=_r0_check(page, fit, last=True))
    rows = [
        (_R0_CHECK, Box(_r0_check(page, fit, last=False))),
        (_GROSS, Box(when(screened, _gross_errors(page, lab, fit)), lines=3)),
        (_REFIT, Box(when(screened, refit))),
    ]
    if f_check:
        # Exact data have no F: its cell holds empty text, which counts as larger than any number.
        passes, fails = (
            page.say(words, f=Calc('IF([~f]="","∞",[~f])'), m=str(fit.predictors)) for words in (_F_PASS, _F_FAIL)
        )
        rows.append((_F_CHECK, Box(fit.if_passed(first(("[~f]>[~f_critical]", passes), otherwise=fails)))))
    page.table((1, 4.5), (), ([Box(label[lang] + fit.which), box] for label, box in rows))


def _r0_check(page: Page, fit: Fit, last: bool) -> Calc:
    passes, fails = (page.say(words, r=Calc("ABS([~r])"), what=fit.what) for words in (_PASS, _FAIL))
    return fit.own(when(_CHECKED, first(("[~passed]>0", passes), otherwise=fails)), last)


def _gross_errors(page: Page, lab: Lab, fit: Fit) -> Calc:
    lang, column, rows = page.lang, lab.columns[0], fit.own("[~rejected]")
    rule = first(('[profile_outlier_rule]="grubbs"', _GRUBBS[lang]), otherwise=_CHAUVENET[lang])
    x, unit = Calc(f"INDEX([{block(lab, column)}],VALUE({rows}))"), unit_of(lab, column)
    unit = Calc(f'IF({unit}="",""," ")&{unit}') if isinstance(unit, Calc) else f" {unit}".rstrip()
    one = page.say(_ONE, rule=rule, rows=rows, symbol=column.symbol, x=x, unit=unit)
    which = first((f'ISERROR(FIND(",",{rows}))', one), otherwise=page.say(_SEVERAL, rule=rule, rows=rows))
    none = page.say(_NONE, rule=rule)
    if not fit.tested:
        none = joined(none, first((fit.own('AND([~n]<=5,[profile_outlier_rule]="chauvenet")'), _POWERLESS[lang])))
    return first(
        ('[profile_outlier_rule]="none"', _NO_RULE[lang]),
        (f'{rows}=""', none),
        otherwise=joined(which, fit.rejected("why", lang)),
    )
