"""A report before it is a workbook: the lab, the language, and what stands in the input cells."""

from dataclasses import asdict, dataclass, replace

from xlfit.reports.lab import Entries, Lab
from xlfit.reports.profile import Profile, parse_profile
from xlfit.text import Lang
from xlfit.values import Cell


@dataclass(frozen=True)
class Report:
    """`rows` is the room for readings. An input that `entries` does not name takes its default."""

    lab: Lab
    lang: Lang
    exercise: bool
    rows: int
    entries: Entries

    @property
    def readings(self) -> list[list[Cell]]:
        """The block `data`, a list for each of the lab's columns."""
        cells, count = list(self.entries.get("data", ())), len(self.lab.columns)
        return [cells[start::count] for start in range(count)]

    @property
    def profile(self) -> Profile:
        """The settings in the workbook's own cells. One that is not valid raises an InputError."""
        settings = {key: self.entries.get(f"profile_{key}", [None])[0] for key in asdict(Profile())}
        return parse_profile({key: value for key, value in settings.items() if value is not None}, self.lab.source)

    def with_profile(self, profile: Profile) -> "Report":
        settings = {f"profile_{key}": [value] for key, value in asdict(profile).items()}
        return replace(self, entries={**self.entries, **settings})
