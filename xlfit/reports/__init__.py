"""Lab reports. A lab is data, and one renderer turns it into a workbook."""

from xlfit.reports.lab import Lab
from xlfit.reports.labfile import BUILT_IN, load_lab
from xlfit.reports.profile import Profile, load_profile
from xlfit.reports.render import render
from xlfit.reports.report import Report
from xlfit.reports.stamp import named_cells, read_report
from xlfit.reports.start import blank_report, example_report

__all__ = [
    "BUILT_IN",
    "Lab",
    "Profile",
    "Report",
    "blank_report",
    "example_report",
    "load_lab",
    "load_profile",
    "named_cells",
    "read_report",
    "render",
]
