"""Units in headings. The factors are those of the SI brochure."""

import pytest

from xlfit.units import conversion, split_heading, split_multiple


@pytest.mark.parametrize(
    ("heading", "name", "unit"),
    [
        ("ν/THz", "ν", "THz"),
        ("频率/10^14Hz", "频率", "10^14Hz"),
        ("ν(×10¹⁴ Hz)", "ν", "×10¹⁴ Hz"),
        ("50T/s", "50T", "s"),
        ("c/mol·L⁻¹", "c", "mol·L⁻¹"),
        ("v/m/s", "v", "m/s"),
        ("1/T/K^-1", "1/T", "K^-1"),
        ("C (J/(mol K))", "C", "J/(mol K)"),
        ("sigma_y", "sigma_y", ""),
        ("1000/T", "1000/T", ""),
    ],
)
def test_a_heading_is_a_name_and_a_unit(heading, name, unit):
    assert split_heading(heading) == (name, unit)


@pytest.mark.parametrize(
    ("typed", "wanted", "factor"),
    [
        ("THz", "Hz", 1e12),
        ("10^14Hz", "THz", 100),
        ("×10⁻³ m", "mm", 1),
        ("1e-3 A", "毫安", 1),
        ("cm²", "m^2", 1e-4),
        ("g/cm3", "kg·m⁻³", 1000),
        ("mmol/l", "μM", 1000),
        ("minutes", "s", 60),
        ("MΩ", "mΩ", 1e9),
        ("MA", "mA", 1),
        ("uA", "µA", 1),
        ("counts", "Counts", 1),
        ("N/kg", "m/s²", 1),
        ("V/mA", "kΩ", 1),
        ("eV·s", "J⋅s", 1.602176634e-19),
        ("米每二次方秒", "m/s^2", 1),
        ("克/立方厘米", "kg/m3", 1000),
        ("吉帕", "N/m²", 1e9),
        ("THz", "nm", None),
        ("°C", "K", None),
        ("furlongs", "m", None),
    ],
)
def test_conversion(typed, wanted, factor):
    assert conversion(typed, wanted) == factor


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("50T", (50, "T")),
        ("20×T", (20, "T")),
        ("T*50", (50, "T")),
        ("ν×10⁻¹⁴", (1e-14, "ν")),
        ("10^3 k", (1000, "k")),
        ("T", (1, "T")),
        ("1/T", (1, "1/T")),
        ("max2", (1, "max2")),
    ],
)
def test_a_multiple_of_a_quantity(name, parts):
    assert split_multiple(name) == parts
