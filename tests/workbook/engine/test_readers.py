from hypothesis import given
from hypothesis import strategies as st

from xlfit.workbook.address import Area
from xlfit.workbook.engine.plan import Site
from xlfit.workbook.engine.run import Readers

_PLACE = st.integers(1, 40)
_AREA = st.builds(lambda top, left, *shape: Area("S0", top, left, 0, 0).resized(*shape), _PLACE, _PLACE, _PLACE, _PLACE)


@given(st.lists(_AREA, max_size=30), st.lists(st.tuples(_PLACE, _PLACE), max_size=5))
def test_each_reader_of_the_cells_is_found_once(areas, cells):
    reads = [(Site("S1", row, 1), area) for row, area in enumerate(areas)]
    readers = Readers((site, [area]) for site, area in reads)
    found = [reader for cell in cells for reader in readers.take(Site("S0", *cell))]
    assert sorted(found) == [site for site, area in reads if any(area.holds(*cell) for cell in cells)]
