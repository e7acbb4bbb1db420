import pytest

from newsecho.stages.setup import Setup
from tests.services.stream import make_events, make_news, matched_in_process


@pytest.fixture(scope="session")
def default_setup():
    """Also builds the model and compiles the kernels, once, before any service needs them."""
    setup, news = Setup.load(), make_news()
    matched_in_process(setup, news, make_events(news))
    return setup
