from importlib import import_module

import pytest


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=lsq_r0(11; B1 )", [("LSQ_R0", "11", "B1")]),
        (
            "=LSQ_SLOPE(y;x;;LSQ_SD({1;2|3;4};x))",
            [("LSQ_SD", "{1;2|3;4}", "x"), ("LSQ_SLOPE", "y", "x", "", "LSQ_SD({1;2|3;4};x)")],
        ),
        ('=LSQ_FORMAT(1;2;"a"";)")&"LSQ_R0(1)"', [("LSQ_FORMAT", "1", "2", '"a"";)"')]),
        ("=LSQ_R0($'it''s (a;b'.A1;T[[#This Row];[a]])", [("LSQ_R0", "$'it''s (a;b'.A1", "T[[#This Row];[a]]")]),
        ("=$'LSQ_R0(1)'.A1+MY_LSQ_R0(1)+LSQ_R0", []),
    ],
)
def test_calls_and_their_arguments(extension_path, formula, expected):
    calls = import_module("xlfit_calc.formulas").calls(formula)
    assert [(call.name, *call.args) for call in calls] == expected
