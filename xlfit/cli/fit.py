"""`xlfit fit`: the straight-line procedure on a table in a file."""

import argparse
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np

from xlfit.cli.columns import choose_columns
from xlfit.cli.options import add_encoding, add_lang
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.core.sample import Sample
from xlfit.errors import InputError, MathError
from xlfit.functions.working import equation, steps
from xlfit.printable import printable
from xlfit.tables import Column, Table, read_table
from xlfit.text import Lang, Text, listing

_IN_FILE = Text("{path}: {problem}", "{path}：{problem}")
_AXES = Text("{path}: x is {x}, and y is {y}.", "{path}：x 为 {x}，y 为 {y}。")
_COUNTING = Text("Rows count the readings: row 1 is {place}.", "以下的行号是数据的序号：第 1 行即{place}。")
_ROW = Text("row {row} ({place})", "第 {row} 行（{place}）")
_GAPS = Text("Left out for a gap: {rows}.", "因有空缺而未采用：{rows}。")
_ROUND = Text("Round {number}", "第 {number} 轮")
_REJECTED = Text("Rejected: row {row} ({place}), x = {x}, y = {y}", "已剔除：第 {row} 行（{place}），x = {x}，y = {y}")
_MORE = Text("Rejected: {count} more, which --json lists.", "另有 {count} 个点被剔除，可用 --json 列出。")
_SUSPECT = Text("To check: row {row} ({place}), x = {x}, y = {y}", "请核对：第 {row} 行（{place}），x = {x}，y = {y}")
_RESULT = Text("Result, from {n} readings: {equation}", "结果（{n} 个点）：{equation}")
_NO_RESULT = Text("The R0 check fails, so no result is stated.", "R0 检验未通过，不给出结果。")
_MOST_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, text, xlsx, xls or ods file")
    parser.add_argument("--x", metavar="COL", help="the column of x: its heading, letter or number")
    parser.add_argument("--y", metavar="COL", help="the column of y")
    parser.add_argument("--sheet", metavar="NAME", help="a workbook's sheet (default: the first with a table)")
    add_encoding(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_lang(parser, "the working")


def run(args: argparse.Namespace) -> int:
    table = read_table(args.file, args.encoding, args.sheet)
    x, y = choose_columns(table, args.x, args.y)
    points = np.column_stack([x.numbers(), y.numbers()])
    missing = np.isnan(points).any(axis=1)
    rows, gaps = np.flatnonzero(~missing), (np.flatnonzero(missing) + 1).tolist()
    try:
        procedure = run_procedure(Sample(points[rows, 1], points[rows, :1], rows=rows + 1))
        if args.json:
            print(json.dumps(_as_json(procedure, table, x, y, gaps, args.lang), indent=2))
        else:
            lines = [*_opening(table, x, y, gaps, args.lang), *_working(procedure, args.lang)]
            print(*map(printable, [*lines, "", *_closing(procedure, table, args.lang)]), sep="\n")
    except MathError as error:
        raise InputError(_IN_FILE.format(path=args.file, problem=error.message)) from None
    return int(not procedure.passed)


def _opening(table: Table, x: Column, y: Column, gaps: list[int], lang: Lang) -> Iterator[str]:
    yield _AXES.format(path=table.path, x=x.label, y=y.label)[lang]
    yield from (note[lang] for note in table.notes)
    yield _COUNTING.format(place=table.where(0))[lang]
    if gaps:
        rows = (_ROW.format(row=row, place=table.where(row - 1))[lang] for row in gaps[:_MOST_SHOWN])
        yield _GAPS.format(rows=listing(rows))[lang]


def _working(procedure: Procedure, lang: Lang) -> Iterator[str]:
    rows = [[cell[lang] if isinstance(cell, Text) else str(cell or "") for cell in row] for row in steps(procedure)]
    room = max(_width(step) for _, step, *_ in rows) + 2
    for number, made in groupby(rows, key=lambda row: row[0]):
        yield from ("", _ROUND.format(number=number)[lang])
        for step, parts in groupby(made, key=lambda row: row[1]):
            for count, text in enumerate(text for part in parts for text in part[2:] if text):
                label = "" if count else step
                yield f"  {label}{' ' * (room - _width(label))}{text}"


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def _closing(procedure: Procedure, table: Table, lang: Lang) -> Iterator[str]:
    def line(words: Text, row: int) -> str:
        [(x, y)] = _points(procedure, [row])
        return words.format(row=row, place=table.where(row - 1), x=f"{x:.15g}", y=f"{y:.15g}")[lang]

    yield from (line(_REJECTED, row) for row in procedure.rejected[:_MOST_SHOWN])
    if len(procedure.rejected) > _MOST_SHOWN:
        yield _MORE.format(count=len(procedure.rejected) - _MOST_SHOWN)[lang]
    if procedure.suspect:
        yield line(_SUSPECT, procedure.suspect)
    fit = procedure.fit
    yield (_RESULT.format(n=fit.n, equation=equation(fit)) if procedure.passed else _NO_RESULT)[lang]


def _points(procedure: Procedure, rows: list[int]) -> list[tuple[float, float]]:
    sample = procedure.rounds[0].fit.sample
    places = np.searchsorted(sample.row_numbers, rows)
    return list(zip(sample.x[places, 0].tolist(), sample.y[places].tolist(), strict=True))


def _as_json(
    procedure: Procedure, table: Table, x: Column, y: Column, gaps: list[int], lang: Lang
) -> dict[str, object]:
    fit, rejected = procedure.fit, procedure.rejected
    stated = ("slope", "intercept", "slope_sd", "intercept_sd", "s")
    return {
        "x": x.heading or x.letter,
        "y": y.heading or y.letter,
        "passed": procedure.passed,
        **{key: getattr(fit, key) if procedure.passed else None for key in stated},
        "equation": equation(fit) if procedure.passed else None,
        "r": fit.r,
        "r0": procedure.r0(fit),
        "n": fit.n,
        "rejected": rejected,
        "rejected_points": [
            {"row": row, "line": table.lines[row - 1] if table.lines else None, "x": point[0], "y": point[1]}
            for row, point in zip(rejected, _points(procedure, rejected), strict=True)
        ],
        "suspect": procedure.suspect,
        "gaps": gaps,
        "notes": [note[lang] for note in table.notes],
    }
