import math
import random
import re

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlfit.core.formula import Binary, Call, Name, Negate, Number, parse
from xlfit.core.formula.parser import MAX_DEPTH, MAX_LENGTH, MAX_NESTING
from xlfit.core.formula.tree import FUNCTIONS
from xlfit.errors import InputError


def value(text, **values):
    return float(parse(text).evaluate(values)[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1+2*3-4/8", 6.5),
        ("8/4/2-1-1", -1),
        ("-x^2", -9),
        ("2*-x", -6),
        ("--x", 3),
        ("x^-1*6", 2),
        ("2^3^2", 64),
        ("2^(3^2)", 512),
        ("1.5E+2+.5+1.+2e-1", 151.7),
        ("LOG(1000)+LOG10(100)+lg(10)", 6),
        ("LOG(8,2)+LOG(9;x)", 5),
        ("2*PI()-pi", math.pi),
        ("ATAN2(-1,0)", math.pi),
        ("ACOT(-1)", 0.75 * math.pi),
        ("(-2)^x", -8),
        ("IF(x<3,1,2)+IF(x<=3,10,20)+IF(x>3,100,200)+IF(x>=3,1000,2000)", 1212),
        ("IF(x=3,1,2)+IF(x<>3,10,20)+IF(x≠2,100,200)+IF(x==2,1000,2000)", 2121),
        ("IF(0.1*x=0.3,1,2)", 1),
        ("IF(x>0,x,LN(-x))", 3),
        ("5*(x>1+1)+(x≥4)", 5),
        ("AND(x>1,x<5,x)+2*AND(x>1,x<2)+4*OR(x<1,x>2)+8*OR(x<1,0)", 5),
        ("MIN(x,5,4)+10*MAX(-1,x-5)", -7),
        ("SIGN(-x)+SIGN(x-3)+10*INT(-x/2)", -21),
        ("ROUND(2.675,2)", 2.68),
        ("ROUND(-2.5)+ROUND(1250,-2)+ROUND(x,400)", 1300),
        ("LOG2(8)+SINC(x-3)", 4),
    ],
)
def test_values(text, expected):
    assert value(text, x=3) == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize(
    "typed",
    [
        "=a*EXP(-x^2)",
        "y = a * exp( - x ^ 2 )",
        "f(x)=a*Exp(-x**2)",
        "ｙ＝ａ＊ＥＸＰ（－ｘ＾２）",
        "a×exp(−x²)",
        "a·e^(-POWER(x，2))",
        "a*EXP[-x^2]\n",
        "\u200ba\u00a0*EXP(-x^2)",
    ],
)
def test_spellings(typed):
    assert parse(typed).tree == Binary("*", Name("a"), Call("EXP", (Negate(Binary("^", Name("x"), Number(2))),)))


def test_raised_digits_are_a_power():
    assert value("x⁻¹²*x¹³", x=2) == 2


def test_names():
    assert parse("b10*x+b2+B3+a+τ+振幅+k'+x₀").names == ("a", "b2", "B3", "b10", "k'", "x", "x0", "τ", "振幅")
    assert value("D-d", D=5, d=2) == 3
    assert value("e^2/x^e", e=3, x=1) == 9


def test_words_that_are_functions_only_before_a_bracket():
    assert value("min+MAX(max,If)*sign+int", min=1, max=2, If=3, sign=-1, int=10) == 8


def test_find_forgives_letter_case_only_where_it_is_clear():
    formula = parse("Tau*D*d*μ*Ka*kA")
    assert [formula.find(name) for name in (" tau ", "D", "d", "\u00b5", "ka", "q")] == [
        "Tau",
        "D",
        "d",
        "μ",
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("", 1, "missing"),
        ("a*x+", 5, "missing"),
        ("2x", 2, "2*x"),
        ("a x", 3, "a*x"),
        ("(a)(x)", 4, ")*("),
        ("x²a", 3, "2*a"),
        ("a(x+1)", 1, "a*(…)"),
        ("a*ERFF(x)", 3, "no function ERFF"),
        ("a*sqr(x)", 3, " SQRT,"),
        ("a*In(x)", 3, " LN,"),
        ("FLOOR(x)", 1, " INT,"),
        ("BESSELJ(x,0)", 1, "The functions are ABS, ACOS,"),
        ("Vmax(1-x)", 1, "type Vmax*(…)"),
        ("IF(x<1,2)", 1, "3 argument"),
        ("IF(0<x<1,2,3)", 7, "AND(a<x,x<b)"),
        ("a*x<2", 4, "belongs in IF"),
        ("LOG2(y)=a*x", 8, "right-hand side"),
        ("a*sin x", 3, "sin(…)"),
        ("a*exp^(-x)", 3, "exp(…)"),
        ("a*(x+1", 3, "never closed"),
        ("a*(x]", 5, "']'"),
        ("0,5*x", 2, "0.5"),
        ("EXP(0,5*x)", 1, "1 argument"),
        ("LN(y)=a*x", 6, "right-hand side"),
        ("1e999*x", 1, "too large"),
        ("e^x^2", 4, "brackets"),
        ("2^-x^2", 5, "brackets"),
        ("2**x**2", 5, "brackets"),
        ("$A$1*x", 1, "'$'"),
        ("{a", 1, "never closed"),
        ("__import__('os')", 1, "no function"),
        ("x.real", 2, "'.'"),
    ],
)
def test_faults_name_the_place(text, place, words):
    with pytest.raises(InputError) as caught:
        parse(text)
    message = caught.value.message
    assert message.en.startswith(f"formula, at character {place}:") and words in message.en
    assert message.zh.startswith(f"formula 的第 {place} 个字符")


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda count: "x".ljust(count), MAX_LENGTH),
        (lambda count: "SIN(" * count + "x" + ")" * count, MAX_NESTING),
        (lambda count: "x" + "+x" * count, MAX_DEPTH),
    ],
)
def test_limits(build, limit):
    assert np.isfinite(parse(build(limit)).evaluate({"x": 1.0}, ["x"])[1][0])
    with pytest.raises(InputError, match=f"at most {limit}"):
        parse(build(limit + 1))


ORACLES = {
    "ABS": abs,
    "LOG2": lambda u: mpmath.log(u, 2),
    "INT": mpmath.floor,
    "ATAN2": lambda u, v: mpmath.atan2(v, u),
}


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"PI", "IF", "AND", "OR", "ROUND", "MOD"}))
def test_each_function_and_its_derivative_match_mpmath(name):
    oracle = ORACLES.get(name) or getattr(mpmath, name.lower())
    a = 1.7 if name in ("ACOSH", "ACOTH") else -0.6 if name == "ABS" else 0.6
    text, call = (f"{name}(a,a^2+1)", lambda t: oracle(t, t**2 + 1)) if name == "ATAN2" else (f"{name}(a)", oracle)
    found, (slope,) = parse(f"3*{text}").evaluate({"a": a}, ["a"])
    assert found == pytest.approx(3 * float(call(mpmath.mpf(a))), rel=1e-14)
    assert slope == pytest.approx(3 * float(mpmath.diff(call, a)), rel=1e-13)


def test_mod_has_the_sign_of_its_divisor_as_in_a_cell():
    found, slopes = parse("MOD(a,b)").evaluate({"a": np.array([370.0, -10.0]), "b": 360}, ["a", "b"])
    assert np.array([found, *slopes]).tolist() == [[10, 350], [1, 1], [-1, 1]]
    assert value("mod*2", mod=3) == 6


@pytest.mark.parametrize("a", [0, 1e-9, -0.01, 0.0999, 0.1001])
def test_the_derivative_of_sinc_keeps_its_digits_near_zero(a):
    with mpmath.workdps(50):
        expected = float(mpmath.diff(mpmath.sinc, mpmath.mpf(a)))
    assert parse("SINC(a)").evaluate({"a": a}, ["a"])[1][0] == pytest.approx(expected, rel=1e-13, abs=1e-40)


def test_a_branch_that_is_not_taken_spoils_no_derivative():
    formula = parse("b*IF(x>k,a*SQRT(x-k),MAX(a,2*k))")
    found, slopes = formula.evaluate({"a": 3, "b": 2, "k": 1, "x": np.array([0.0, 5.0])}, ["a", "b", "k"])
    assert np.array([found, *slopes]).tolist() == [[6, 12], [2, 4], [3, 6], [0, -1.5]]


def test_an_undefined_condition_chooses_no_branch():
    assert math.isnan(value("IF(LN(x)>0,1,2)", x=-1)) and math.isnan(value("MAX(SQRT(x),0)", x=-1))


def joined(parts):
    operations = {"+": mpmath.fadd, "-": mpmath.fsub, "*": mpmath.fmul, "/": mpmath.fdiv, "^": mpmath.power}

    def join(sign, left, right):
        # Operands between 1 and 3 keep every operation defined.
        text = f"(2+SIN({left[0]})){sign}(2+COS({right[0]}))"
        return text, lambda *v: operations[sign](2 + mpmath.sin(left[1](*v)), 2 + mpmath.cos(right[1](*v)))

    return st.builds(join, st.sampled_from(sorted(operations)), parts, parts)


LEAVES = [("a", lambda a, b: a), ("-b", lambda a, b: -b), ("a*b", lambda a, b: a * b), ("a^2", lambda a, b: a * a)]


@given(st.recursive(st.sampled_from(LEAVES), joined, max_leaves=6), st.floats(-2, 2), st.floats(-2, 2))
def test_derivatives_of_random_formulas_match_mpmath(formula, a, b):
    text, oracle = formula
    found, slopes = parse(text).evaluate({"a": a, "b": b}, ["a", "b"])
    expected = [oracle(a, b), *(mpmath.diff(oracle, (a, b), order) for order in ((1, 0), (0, 1)))]
    assert [found, *slopes] == pytest.approx([float(number) for number in expected], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [("b+x^b", 0, 1), ("1/(1+(x/b)^0.5)", 0, 0), ("1/(1+(2/x)^b)", 0, 0), ("b/(1+EXP(b*x))", 1e4, 0)],
)
def test_derivatives_take_their_limit_where_a_term_vanishes(text, x, expected):
    assert parse(text).evaluate({"b": 0.5, "x": x}, ["b"], limits=True)[1] == [expected]


@pytest.mark.parametrize("text", ["ABS(a)", "SQRT(a^2+a^4)"])
def test_a_corner_has_no_derivative(text):
    assert np.isnan(parse(text).evaluate({"a": 0}, ["a"])[1])


def test_undefined_results_are_not_finite_and_raise_no_warning():
    found, (by_b, by_x) = parse("x^b+SQRT(x+2)").evaluate({"b": 2, "x": np.array([-3.0, -2.0])}, ["b", "x"])
    assert np.isnan(found[0]) and found[1] == 4
    assert np.isnan(by_b[1]) and np.isinf(by_x[1])


def test_results_have_the_shape_of_the_values():
    found, slopes = parse("a+1").evaluate({"a": 1.0, "x": np.zeros(2)}, ["a", "x"])
    assert np.array([found, *slopes]).tolist() == [[2, 2], [1, 1], [0, 0]]


def test_fuzz_finds_only_clean_errors():
    pieces = [*"xab+-*/^(())[]{},;.=0129eE '\"%$\\\0\n²⁻½π（−٣\ud800", "**", "EXP(", "LOG(", "PI()", "POWER(", "1e308"]
    pieces += ["<", ">=", "IF(", "MIN(", "ROUND(", "ERF("]
    generator = random.Random(1)
    parsed = 0
    for _ in range(20_000):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 8)))
        try:
            formula = parse(text)
        except InputError as error:
            assert 1 <= int(re.match(r"formula, at character (\d+): ", str(error))[1]) <= len(text) + 1
        else:
            formula.evaluate(dict.fromkeys(formula.names, -1.5), formula.names)
            parsed += 1
    assert parsed > 500
