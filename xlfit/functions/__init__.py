"""The `LSQ_` worksheet functions, one module for each group of the manual."""

from importlib import import_module

from xlfit.text import Text

GROUPS = {
    "line": Text("Straight line", "直线拟合"),
    "checks": Text("Checks and gross errors", "检验与粗差"),
    "calibration": Text("Prediction, control and calibration", "预报、控制与校准"),
    "models": Text("Several variables and curves", "多元回归与曲线"),
    "comparing": Text("Outliers, methods and groups", "稳健回归、方法比对与多组比较"),
    "stating": Text("Stating a result", "结果表示"),
    "procedure": Text("The whole procedure", "完整步骤"),
    "words": Text("Equations and explanations", "方程与说明"),
}

for _group in GROUPS:
    import_module(f"{__name__}.{_group}")
