import pytest


@pytest.fixture(autouse=True, scope="module")
def _vocabularies_are_cached_apart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lexcount.tokenizers.cache.cache_folder", lambda: folder)
        yield
