from datetime import UTC, datetime

import pytest

from newsecho.offline.refresh.candidate import make_candidate, train_post_space
from newsecho.offline.settings import RefreshSettings
from tests.cli.conftest import cli  # noqa: F401
from tests.offline.refresh.drift import posts_calling


@pytest.fixture(scope="session")
def drifting(model):
    return posts_calling(model, "earthquake")


@pytest.fixture(scope="session")
def lexicons(model, drifting):
    """By what the slang means in each."""
    made = {}
    for meaning, posts in ("earthquake", drifting), ("wildfire", posts_calling(model, "wildfire", seed=1)):
        space = train_post_space([post.text for post in posts], RefreshSettings())
        made[meaning] = make_candidate(space, model, datetime.now(UTC))
    return made
