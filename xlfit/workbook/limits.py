"""The sizes beyond which a workbook is refused. Each lies far above what a lab or a class produces."""

from dataclasses import dataclass

from xlfit.errors import InputError
from xlfit.text import Text

_TOO_LARGE = Text("The workbook is too large: it has more than {most:,} {what}.", "工作簿过大：超过 {most:,} {what}。")


@dataclass
class Limit:
    most: int
    what: Text

    def check(self, count: int) -> None:
        if count > self.most:
            raise InputError(_TOO_LARGE.format(most=self.most, what=self.what))


BYTES = Limit(300_000_000, Text("bytes once unpacked", "字节（解压后）"))
PARTS = Limit(10_000, Text("parts", "个部件"))
CELLS = Limit(3_000_000, Text("cells", "个单元格"))  # that hold something, those of array formulas included
NODES = Limit(12_000_000, Text("XML elements in one part", "个 XML 元素（单个部件）"))  # apart from a sheet's rows
