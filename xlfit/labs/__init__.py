"""Labs: what a lab file says, and how its methods turn readings into results.

`evaluate` works a report out as a document, `xlfit.reports` makes a workbook of it, and `xlfit.marking` follows its
steps with a student's own numbers.
"""

from xlfit.labs.evaluate import document
from xlfit.labs.experiment import Experiment, declared
from xlfit.labs.lab import Lab
from xlfit.labs.labfile import BUILT_IN, load_lab, parse_lab, resized_like
from xlfit.labs.profile import Profile, load_profile
from xlfit.labs.report import Report, Stamp, blank_report, example_report, named_cells, read_report, read_stamp
from xlfit.labs.sections import Question
from xlfit.labs.working import Measured, Working, measure

__all__ = [
    "BUILT_IN",
    "Experiment",
    "Lab",
    "Measured",
    "Profile",
    "Question",
    "Report",
    "Stamp",
    "Working",
    "blank_report",
    "declared",
    "document",
    "example_report",
    "load_lab",
    "load_profile",
    "measure",
    "named_cells",
    "parse_lab",
    "read_report",
    "read_stamp",
    "resized_like",
]
