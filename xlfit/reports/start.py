"""A new report: blank, or with the lab's example."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from xlfit.reports.example import example_entries
from xlfit.reports.lab import Entries, Lab
from xlfit.reports.labfile import parse_lab
from xlfit.reports.report import Report
from xlfit.text import Lang


def _without(table: Mapping[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != unwanted}


def blank_report(lab: Lab, lang: Lang = "en", exercise: bool = False) -> Report:
    # The book's figures belong to the book's readings, and in an exercise they would be the answers.
    definition = _without(lab.definition, "book")
    if exercise and "results" in definition:
        definition["results"] = [_without(result, "accepted") for result in definition["results"]]
    return Report(parse_lab(definition, lab.source), lang, exercise, lab.rows, {})


def example_report(lab: Lab, lang: Lang = "en", exercise: bool = False) -> Report:
    report = blank_report(lab, lang, exercise)
    return filled(report if exercise else replace(report, lab=lab), example_entries(lab, lang))


def filled(report: Report, entries: Entries) -> Report:
    """The report with these entries, and with room for all their readings."""
    rows = len(entries["data"]) // len(report.lab.columns)
    return replace(report, rows=max(report.rows, rows), entries=entries)
