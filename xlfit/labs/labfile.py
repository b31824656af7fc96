"""Reading and checking a lab file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from xlfit.labs.experiment import declared
from xlfit.labs.lab import SIGMA_SYMBOL, Lab, Room
from xlfit.labs.methods import METHODS
from xlfit.labs.profile import parse_profile
from xlfit.labs.schema import NONE_LISTED, Section, parse_toml, read_toml
from xlfit.text import Text

SUBJECTS = {
    Text("Any readings", "通用"): ("line", "curve", "regression", "calibration", "measurement"),
    Text("Mechanics and heat", "力学与热学"): (
        *("timing", "density", "pendulum", "collisions", "young"),
        *("surface-tension", "viscosity", "sound-speed"),
    ),
    Text("Electricity", "电学"): ("resistance", "diode", "solar-cell"),
    Text("Optics", "光学"): ("newton-rings", "prism", "grating"),
    Text("Atoms and nuclei", "近代物理"): ("photoelectric", "millikan", "half-life"),
    Text("Chemistry and materials", "化学与材料"): (
        *("titration", "ph-titration", "freezing-point", "arrhenius"),
        *("standard-addition", "diprotic", "qsar", "steel"),
    ),
}
BUILT_IN = tuple(name for names in SUBJECTS.values() for name in names)

_KEYS = ("title", "aim", "method", "example", "book")
_KEYS_OF_THE_WHOLE = ("sections", "points", "r0_check")
_KEYS_BESIDE_PARTS = ("title", "aim", "parts", "constants", "results", "example", "book", *_KEYS_OF_THE_WHOLE)
_MOST_PARTS = 12
_TABLE_KEYS = ("columns", "rows", "label", "general", "graphs")
_SAMPLE_KEYS = ("samples", "replicates")

_COLUMNS = Text("must list from {least} to {most} columns for this method.", "在此方法中应有 {least} 到 {most} 列。")


def load_lab(name: str) -> Lab:
    """A built-in lab by its name, or the lab in a .toml file."""
    if name.lower().endswith(".toml"):
        return parse_lab(read_toml(Path(name)), name)
    path = Path(__file__).with_name("built_in") / f"{name.lower()}.toml"
    return parse_lab(parse_toml(path.read_text(encoding="utf-8")), name.lower())


def parse_lab(definition: Mapping[str, Any], source: str) -> Lab:
    """The lab in a lab file's table. Any fault raises an InputError that names the `source` and the key."""
    top, numbers = Section(definition, source), count(1)
    if "parts" not in definition:
        lab = _with_method(top, _KEYS_OF_THE_WHOLE, numbers)
    else:
        lab = Lab(top.only(_KEYS_BESIDE_PARTS), numbers)
        for section in top.sections("parts", None, _MOST_PARTS):
            lab.parts.append(
                _with_method(section, ("id",), numbers, section.identifier([each.id for each in lab.parts]))
            )
        if not lab.parts:
            raise top.fault("parts", NONE_LISTED)
    top.need("title")
    parse_profile({key: definition.get(key) for key in ("points", "r0_check")}, source)
    declared(lab)  # each method checks its own keys
    return lab


def _with_method(top: Section, further_keys: Sequence[str], numbers: Iterator[int], id: str = "") -> Lab:
    """A lab with no parts, or a part. Its method says which keys it may have."""
    name = top.option("method", METHODS) or "line"
    if name == "line" and "fits" in top.values:
        name = "lines"
    method = METHODS[name]
    table_keys = _TABLE_KEYS if method.column_counts else ()
    top.only((*_KEYS, *further_keys, *table_keys, *method.keys)).need(*table_keys[:1])
    lab = Lab(top, numbers, name, method.column_keys, id)
    if method.column_counts and len(lab.columns) not in method.column_counts:
        raise top.fault("columns", _COLUMNS.format(least=method.column_counts[0], most=method.column_counts[-1]))
    return lab


def resized_like(lab: Lab, definition: Mapping[str, Any]) -> Lab:
    """The lab with the room that `--data` gave another definition of it. Nothing else is taken from that."""
    columns, fit = definition.get("columns"), definition.get("fit")
    sigma = isinstance(fit, dict) and fit.get("sigma") == SIGMA_SYMBOL
    variables = len(columns) - sigma if isinstance(columns, list) else len(lab.columns)
    samples, replicates = (count if isinstance(count, int) else 0 for count in map(definition.get, _SAMPLE_KEYS))
    return resized(lab, Room(variables, sigma, samples, replicates))


def resized(lab: Lab, room: Room) -> Lab:
    """The lab with this room, as far as its method can make it."""
    changes = declared(lab).whole.method.room_for(room)
    return parse_lab({**lab.definition, **changes}, lab.source) if changes else lab
