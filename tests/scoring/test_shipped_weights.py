import copy

import pytest

from newsecho import Bridging, Matcher, Post, Settings
from newsecho.scoring.feature_table import FEATURES, GROUPS, QUICK_FEATURES
from tests.invented import Inventor


@pytest.mark.parametrize(("name", "weights"), [("default", "idf"), ("default", "tf"), ("multilingual", "idf")])
def test_the_shipped_weights_tell_posts_from_chatter_by_the_present_features(model, name, weights):
    # Building the multilingual model takes minutes. The default one's distances are of the same scale.
    named = copy.copy(model)
    named.name = name
    invent = Inventor(model, seed=2)
    news = invent.news(200)
    related = [Post(one.id, f"{' '.join(one.title.split()[:5])} {invent.text(4)}") for one in news[:100]]
    chatter = [Post(f"chatter-{number}", invent.text(9)) for number in range(300)]
    matcher = Matcher(named, Settings(weights=weights, verify=name == "default"), bridging=Bridging(news_lang="none"))
    matcher.add_news(news)
    fit = matcher.setup.calibration
    assert (fit.model_name, fit.weights) == (name, weights)
    unweighed = {"one_name", *GROUPS["translation"] * (name == "default")}
    assert (set(fit.score.model.weights), set(fit.score.ceiling.weights)) == (
        set(FEATURES) - unweighed,
        set(QUICK_FEATURES),
    )
    matches = matcher.match(related + chatter)
    right = sum(match.post_id == match.article_id for match in matches)
    assert right >= 70
    assert len(matches) - right <= 5
