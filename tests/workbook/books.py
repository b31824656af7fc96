"""Small workbooks for the tests. They are written by XlsxWriter and read back by openpyxl, never by xlfit."""

import io
import zipfile

import openpyxl
import xlsxwriter

from xlfit.workbook import recalculate

X, Y = [1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.1]  # their slope is 1.99 and their intercept 0.05
STALE = -999  # what each formula has stored before it is computed


def workbook(cells=(), *, extend=None, sheet="Data", options=None):
    """X in column A and Y in column B, then `cells`. `{=…}` is a legacy array, and `#=…` a dynamic one."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **(options or {})}) as book:
        page = book.add_worksheet(sheet)
        page.write_column("A1", X)
        page.write_column("B1", Y)
        for ref, content in dict(cells).items():
            write(page, ref, content)
        if extend:
            extend(book, page)
    return buffer.getvalue()


def write(page, ref, content):
    area = ref if ":" in ref else f"{ref}:{ref}"
    if not isinstance(content, str):
        page.write(ref, content)
    elif content.startswith("{="):
        page.write_array_formula(area, content, None, STALE)
    elif content.startswith("#="):
        page.write_dynamic_array_formula(area, content[1:], None, STALE)
    elif content.startswith("="):
        page.write_formula(ref, content, None, STALE)
    else:
        page.write_string(ref, content)


def stored(data, ref, sheet=None):
    """The value of a cell, or the values of a range row after row."""
    book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    found = (book[sheet] if sheet else book.worksheets[0])[ref]
    return [cell.value for row in found for cell in row] if ":" in ref else found.value


def computed(cells, ref, **options):
    """Values after a recalculation that refuses nothing, and that a second one leaves alone."""
    result = recalculate(workbook(cells, **options))
    assert result.skipped == ()
    assert recalculate(result.data).data == result.data
    return stored(result.data, ref)


def reasons(result):
    return {cell.cell: cell.reason.en for cell in result.skipped}


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def replaced(data, part, *changes):
    """The workbook with each (old, new) text replaced in one part."""
    contents = parts(data)
    xml = contents[part].decode()
    for old, new in changes:
        assert old in xml, old
        xml = xml.replace(old, new)
    return packed(contents | {part: xml})


def sheet_xml(data):
    return parts(data)[SHEET].decode()


SHEET = "xl/worksheets/sheet1.xml"
