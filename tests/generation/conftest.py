import pytest
import small_models
from lexcount.generation.llama.model import LanguageModel
from random_models import random_model


@pytest.fixture(scope="session")
def base_path():
    return small_models.smollm()


@pytest.fixture(scope="session")
def instruct_path():
    return small_models.smollm(instruct=True)


@pytest.fixture(scope="session")
def model(base_path):
    with LanguageModel([base_path], gpu_layers=0) as loaded:
        yield loaded


@pytest.fixture(scope="session")
def tiny_path(tmp_path_factory):
    """For what does not depend on the weights; it loads in milliseconds."""
    return random_model(tmp_path_factory.mktemp("tiny"), "Q8_0")
