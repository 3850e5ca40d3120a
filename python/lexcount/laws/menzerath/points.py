"""The measured points of the Menzerath–Altmann law."""

from dataclasses import dataclass

from lexcount.data.table import Ints
from lexcount.stats.estimates import Floats


@dataclass(frozen=True, eq=False)
class MeanSizes:
    """Wholes of `x` parts, of which there are `n`, have parts of mean size `y` ± `sem`."""

    x: Floats
    y: Floats
    sem: Floats
    n: Ints
    null_model: str  # behind `sem`
