import time

import pytest
from lexcount.parallel import in_order, using_threads


def slowly(number):
    time.sleep(0.001 * (number % 3))
    return number


@pytest.mark.parametrize("threads", [1, 4])
def test_items_are_used_in_order(threads):
    used = []
    with using_threads(threads):
        in_order(slowly, used.append, iter(range(60)), 8)
    assert used == [*range(60)]


@pytest.mark.parametrize("stage", ["draw", "make", "use"])
def test_nothing_is_used_after_a_failure(stage):
    def passing(own):
        return lambda number: 1 // (number != 20 or own != stage) * slowly(number)

    used, items = [], map(passing("draw"), range(60))
    with using_threads(4), pytest.raises(ZeroDivisionError):
        in_order(passing("make"), lambda number: used.append(passing("use")(number)), items, 4)
    assert used == [*range(len(used))] and len(used) <= 20
