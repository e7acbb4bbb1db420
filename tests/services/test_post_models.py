"""`serve` with a second model for the posts."""

import pytest

from newsecho import Bridging
from newsecho.core.errors import ModelError
from newsecho.stages.setup import Setup
from newsecho_services.infra.kafka.topics import Topic
from tests.alignment.test_matching_across import NEWS, posts_in, spaces  # noqa: F401
from tests.offline.training.conftest import own_cache  # noqa: F401
from tests.services.in_process import work_off
from tests.services.stream import assert_same_matches, matched_in_process, pairs


def test_a_matrix_gives_the_matches_of_match_and_stages_must_agree_on_it(deployment, spaces):  # noqa: F811
    english, routes, versions = spaces
    (model, matrix), posts = routes["es"], posts_in("es")
    deployment.send(NEWS, posts)
    options = ["--model", english, "--post-model", f"es={model}", "--matrix", matrix]
    deployment.start("serve", "index", "tokenize", "embed", *options)
    deployment.drain("tokenize")
    with pytest.raises(ModelError, match="same --matrix"):
        work_off(deployment, Setup.load(english), "prefilter")

    setup = Setup.load(english, bridging=Bridging({"es": (model, matrix)}))
    work_off(deployment, setup, "prefilter", "score")
    matches = deployment.values(Topic.MATCHES)
    assert_same_matches(matches, matched_in_process(setup, NEWS, posts))
    assert pairs(matches) == {(post.id, post.id[3:]) for post in posts}
    assert {match["alignment"] for match in matches} == {versions["es"]}
