import numpy as np
import pytest
from scipy import stats

from tests.reports import oracle
from tests.reports.workbooks import changed, example, readings, typed_into
from xlfit.errors import InputError
from xlfit.labs import Profile, load_profile, read_report
from xlfit.workbook import read_book


def loaded(tmp_path, text):
    path = tmp_path / "course.toml"
    path.write_text(text, encoding="utf-8")
    return load_profile(path)


def test_a_profile_sets_what_it_names_in_any_letter_case(tmp_path):
    profile = loaded(tmp_path, '\ufeffalpha = 0.05\r\ndigits = "Auto"\r\noutlier_rule = "Grubbs"')
    assert profile == Profile(alpha=0.05, digits="auto", outlier_rule="grubbs")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("alfa = 0.05", "alfa is not a known key.*alpha"),
        ("alpha = 5", "alpha must be .*not 5"),
        ("alpha = nan", "alpha must be"),
        ('alpha = "0.05"', "alpha must be"),
        ("digits = 3", "digits must be one of 1, 2, 'auto'"),
        ("digits = true", "digits must be"),
        ('rounding = "down"', "rounding must be .*not 'down'"),
        ("coverage = 95", "coverage must be .*not 95"),
        ("outlier_rule = []", "outlier_rule must be"),
        ("alpha = 0,05", "not TOML.*line 1"),
        ("alpha = 0.05\nrounding = “up”", r'line 2 has the curly .*\(“\). Type the plain one \("\)'),
        ('rounding = "up”\ndigits = 1', r"line 1 has the curly .*\(”\)"),
        ('digits = 1\nrounding = "up”', r"line 2 has the curly .*\(”\)"),
        ("digits ＝ 1", r"line 1 has .*full-width sign \(＝\). Type the plain one \(=\)"),
        ("digits\u3000= 1", "line 1 has .*full-width"),
        ("alpha = 0。05", r"full-width sign \(。\)"),
        ("【points】", r"full-width sign \(【\)"),
        ('rounding = "向上，“up”" digits = 1', "not TOML: Expected newline"),
        ("[points]\nslope = 2\ndigits = 1", r"points.digits is a setting.*above \[points]"),
        ('[points]\nrounding = "up"', "points.rounding is a setting"),
    ],
)
def test_a_wrong_key_or_value_is_named(tmp_path, text, named):
    with pytest.raises(InputError, match=f"course.toml.*{named}"):
        loaded(tmp_path, text)


# The resistance is 501.116 Ω with u = 2.783 Ω at 8 degrees of freedom, or 3.766 Ω with all readings kept.
@pytest.mark.parametrize(
    ("profile", "stated"),
    [
        (Profile(digits=1), "(501 ± 3) Ω"),
        (Profile(coverage=2), "(501.1 ± 5.6) Ω"),
        (Profile(coverage=0.95), "(501.1 ± 6.5) Ω"),
        (Profile(coverage=0.95, rounding="nearest"), "(501.1 ± 6.4) Ω"),
        (Profile(outlier_rule="none"), "(501.1 ± 3.8) Ω"),
        (Profile(outlier_rule="grubbs"), "(501.1 ± 3.8) Ω"),
        (Profile(outlier_rule="grubbs", outlier_alpha=0.4), "(501.1 ± 2.8) Ω"),
    ],
)
def test_the_stated_result_follows_the_profile(profile, stated):
    shown = changed("resistance", profile=profile)
    assert stated in shown.values
    assert read_report(read_book(shown.data)).profile == profile


def test_alpha_sets_r0():
    assert pytest.approx(0.6020687774) in changed("resistance", profile=Profile(alpha=0.05)).numbers


def test_the_settings_are_live_cells():
    assert "(501 ± 3) Ω" in typed_into(example("resistance").data, "profile_digits", 0, 1).values


@pytest.mark.parametrize("setting", ["alpha", "outlier_rule", "digits", "rounding", "coverage"])
def test_a_spoilt_setting_states_no_result(setting):
    shown = changed("resistance", **{f"profile_{setting}": ["nonsense"]})
    assert shown.summary.startswith("No result")
    assert not shown.errors


def test_a_probability_takes_the_effective_degrees_of_freedom():
    columns = np.array(readings("young"), dtype=float)
    [value], [u] = oracle.young(*columns)
    fit, _ = oracle.straight(columns[0], columns[1:].mean(axis=0))
    from_fit, from_d = value * fit.stderr / fit.slope, value * 2 * stats.sem(oracle.DIAMETERS) / oracle.DIAMETERS.mean()
    dof = u**4 / (from_fit**4 / 6 + from_d**4 / 5)
    assert pytest.approx(stats.t.isf(0.025, int(dof))) in changed("young", profile=Profile(coverage=0.95)).numbers
