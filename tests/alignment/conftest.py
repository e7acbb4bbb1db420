from tests.offline.training.conftest import own_cache  # noqa: F401
