import numpy as np
import pytest
import reference
from lexcount import Text


@pytest.fixture(scope="session")
def moby():
    return Text.from_tokens(reference.ascii_words(reference.book("en-moby-dick")))


@pytest.fixture(scope="session")
def shuffled_moby(moby):
    return moby.shuffled(7)


@pytest.fixture(scope="session")
def opening(moby):
    """Small enough for plain Python loops."""
    return moby.stretch(5_000, 11_000)


@pytest.fixture
def rng():
    return np.random.default_rng(1)
