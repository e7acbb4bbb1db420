import gc

import pytest

from newsecho import load_model


@pytest.fixture(autouse=True)
def usual_garbage_collection():
    """Commands all but stop the collector, which in one long process of tests would keep every matcher for ever."""
    thresholds = gc.get_threshold()
    yield
    gc.unfreeze()
    gc.set_threshold(*thresholds)


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture
def toy_model(tmp_path, monkeypatch):
    """Makes a model from `{word: vector}`, through a .vec file."""
    monkeypatch.setenv("NEWSECHO_CACHE", str(tmp_path / "cache"))

    def make(vectors, **options):
        lines = [f"{word} {' '.join(map(str, vector))}" for word, vector in vectors.items()]
        path = tmp_path / f"toy-{len(list(tmp_path.iterdir()))}.vec"
        path.write_text("\n".join([f"{len(lines)} {len(next(iter(vectors.values())))}", *lines]), "utf-8")
        return load_model(path, **options)

    return make
