"""The chapters of a report, in order. The workbook and the document are both made from this list."""

from collections.abc import Iterator
from dataclasses import replace

from xlfit.errors import InputError
from xlfit.labs.experiment import Experiment, Part
from xlfit.labs.graphs import graph_chapter
from xlfit.labs.report import Report
from xlfit.labs.results import results_asked
from xlfit.labs.sections import GRAPH, QUANTITY, Chapter, Field, GraphPaper, Item, Piece, Styled, Table, Value
from xlfit.text import NO_NAME, Text

# A longer table shows no calculated columns, which nobody would read and which take most of the time to compute.
_MOST_ROWS_WORKED = 2000

_READINGS, _OTHERS = Text("Readings", "测量数据"), Text("Other quantities", "其他测量量")
_NOTES, _LIMITS = Text("Notes", "备注"), Text("Instruments’ limits", "仪器误差限")
LEGEND = Text("Type in the shaded cells only. ", "只需填写带底色的单元格。")
_TOO_LONG = Text("A table this long shows no working.", "数据很多，表中不列出逐行的计算。")
_BOOK = Text("Beside the textbook (not printed)", "与教材对照（不打印）")
_BOOK_HEADS = (QUANTITY, Text("In the book", "教材数值"), Text("Exact", "准确值"))
_LIVE = Text(
    "The exact figures are this report’s own, so the comparison holds for the book’s readings alone.",
    "准确值取自本报告，因此只在表中仍为教材数据时才可对照。",
)
_NO_CELL = Text(
    "{source}: book.figures names no cell of this report: {cell}.",
    "{source}：book.figures 中的 {cell} 不是本报告的单元格。",
)
_ANSWERS = Text("Your answers", "计算结果")
_RULES = Text(
    " Follow the course settings below, and round nothing until the stated result.",
    "请按下面的课程设置处理，中间结果不要修约。",
)
_REJECTED = Text("Readings rejected (their numbers, or none)", "剔除的数据（填序号，没有则不填）")


def outline(report: Report) -> list[tuple[Part, Chapter]]:
    """Each chapter with the part that it belongs to. The constants that all parts share come first."""
    experiment, whole = report.experiment, report.experiment.whole
    chapters = [(whole, chapter) for chapter in _inputs(report, whole)]
    for part in experiment.parts:
        own = [*(() if part is whole else _inputs(report, part)), *_working(experiment, part)]
        if part.limit_tables:  # behind the graphs, which they would push off the first page
            shown = [place for place, chapter in enumerate(own, 1) if chapter.title in (_READINGS, GRAPH)]
            own.insert(max(shown, default=0), Chapter(_LIMITS, part.limit_tables))
        chapters += [(part, replace(chapter, title=part.titled(chapter.title))) for chapter in own]
    if report.exercise and experiment.results:
        chapters.append((whole, results_asked(experiment.results, experiment.questions)))
    for number, essay in enumerate(report.lab.essays, 1):
        prompt = [Styled(essay.prompt, "note")] if essay.prompt.en else []
        room = Field(f"section_{number}", NO_NAME, f"section_{number}", lines=essay.lines)
        chapters.append((whole, Chapter(essay.title, [*prompt, room])))
    return chapters


def _inputs(report: Report, part: Part) -> list[Chapter]:
    """The readings with the notes under them, and the other input cells."""
    lab, method = part.lab, part.method
    pieces: list[Piece] = [Styled(lab.aim, "text")] if lab.id and lab.aim.en else []
    if lab.columns:
        is_worked = report.rows_of(lab) <= _MOST_ROWS_WORKED
        pieces.append(part.scope(method.readings_table(is_worked)))
        legend = "" if report.exercise else method.legend if is_worked else _TOO_LONG
        pieces.append(Styled((LEGEND, legend), "note"))
        if method.calculated:
            pieces.append(Styled(";    ".join(method.calculated.values()), "text"))
    else:
        pieces += [*part.constant_tables, *method.input_tables]
    if not lab.parts:
        notes = Field(part.scope.name("notes"), NO_NAME, lab.cells("notes"))
        pieces.append(Table((1, 17), (), [[Styled(_NOTES, "text"), notes]]))
    chapters = [Chapter(_OTHERS if lab.parts else _READINGS, pieces)] if pieces else []
    if lab.columns and lab.constants:
        chapters.append(Chapter(_OTHERS, part.constant_tables))
    return [*chapters, *part.scope(list(method.input_chapters()))]


def _working(experiment: Experiment, part: Part) -> Iterator[Chapter]:
    """A method's own chapters or, in an exercise, a grid to draw on and empty cells for the answers."""
    method = part.method
    if not experiment.exercise:
        yield from part.scope([*map(graph_chapter, method.graphs), *method.chapters()])
        return
    axes = [(graph.x_title, graph.y_title) for graph in method.graphs] + [method.axes] * bool(part.fittings)
    yield from (Chapter(GRAPH, [part.scope(GraphPaper(x, y))]) for x, y in axes)
    if questions := part.questions:
        rows: list[list[Item]] = [[_REJECTED if each.kind == "rejected" else each.label, each] for each in questions]
        yield Chapter(_ANSWERS, [Styled((method.instruction, _RULES), "text"), Table((3.4, 4), (), rows)])


def beside_the_book(part: Part) -> Iterator[Chapter]:
    """A book's figures, two to a row, each beside the report's own. They are for the screen, and are not printed."""
    lab = part.lab
    items: list[list[Item]] = []
    for printed in lab.book_figures:
        names = (part.scope.name(tag + printed.step) for tag in (part.method.book_tag, ""))
        step = next((name for name in names if name in part.steps), None)
        if step is None:
            raise InputError(_NO_CELL.format(source=lab.source, cell=printed.step))
        items.append([printed.name, Styled(printed.printed, "value"), Value(step)])
    items += [["", "", ""]] * (len(items) % 2)
    rows = [left + right for left, right in zip(items, items[len(items) // 2 :], strict=False)]
    figures: list[Piece] = [Table((1.4, 1, 1, 2, 1, 1), _BOOK_HEADS * 2, rows), Styled(_LIVE, "note")] if rows else []
    if figures or lab.book_note.en:
        yield Chapter(part.titled(_BOOK), [*figures, Styled(lab.book_note, "text")])
