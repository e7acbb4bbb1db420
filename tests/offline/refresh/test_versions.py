"""The store of versions, and a matcher that follows it."""

import dataclasses

import numpy as np
import pytest

from newsecho import Bridging, Matcher, Settings
from newsecho.alignment.mapping import Centre, Mapping
from newsecho.core.errors import InputError, ModelError
from newsecho.lexicon.lexicon import Lexicon
from newsecho.lexicon.store import KEPT_VERSIONS, Store
from tests.offline.refresh.drift import NEWS, QUESTION


def follower(model, store, notices):
    matcher = Matcher(model, Settings(min_score=0), bridging=Bridging(refreshed=store.folder, notify=notices.append))
    matcher.add_news(NEWS)

    def ask():
        [match] = matcher.match_text(QUESTION.text)
        return match.article_id, match.alignment

    return ask


def of_another_dimension(model, lexicon):
    centre = Centre(np.zeros(8, np.float32), 1.0)
    alignment = dataclasses.replace(lexicon.alignment, mapping=Mapping(np.eye(8, dtype=np.float32), centre, centre))
    return Lexicon(model, alignment, lexicon.meanings, np.ones((len(lexicon.meanings), 8)), lexicon.anchors).encode()


DAMAGES = {
    "cut short": lambda model, lexicon: lexicon.encode()[:-1],
    "checksum": lambda model, lexicon: lexicon.encode().replace(b"zorblax", b"zorblay"),
    "not a newsecho lexicon": lambda model, lexicon: b"",
    "newer newsecho": lambda model, lexicon: lexicon.encode().replace(b"lexicon 1", b"lexicon 2"),
    "8 dimensions": of_another_dimension,
}


@pytest.mark.parametrize("cause", DAMAGES)
def test_a_bad_version_is_refused_once_and_the_old_one_stays_even_after_a_restart(model, lexicons, tmp_path, cause):
    store, notices, (old, new) = Store(tmp_path), [], lexicons.values()
    store.publish(old, [])
    running = follower(model, store, notices)
    assert running() == ("earthquake", old.version)
    store.publish(new, [old.version])
    store.path(new.version).write_bytes(DAMAGES[cause](model, new))
    assert running() == running() == follower(model, store, [])() == ("earthquake", old.version)
    assert sum(cause in notice for notice in notices) == 1


def test_a_damaged_list_leaves_a_running_matcher_as_it_was(model, lexicons, tmp_path):
    store, notices, (old, new) = Store(tmp_path), [], lexicons.values()
    running = follower(model, store, notices)
    store.publish(old, [])
    assert running() == ("earthquake", old.version)
    (tmp_path / "versions.json").write_text('{"format": 1, "versions": ["../elsewhere"]}')
    assert running() == running() == ("earthquake", old.version)
    assert sum("versions.json" in notice for notice in notices) == 1
    (tmp_path / "versions.json").unlink()
    store.publish(new, [])
    assert running() == ("wildfire", new.version)


def test_the_store_keeps_its_last_versions_and_rolls_back_to_any(model, lexicons, tmp_path):
    store, base, published = Store(tmp_path), lexicons["wildfire"], []
    for number in range(KEPT_VERSIONS + 2):
        lexicon = Lexicon(model, base.alignment, {f"w{number}": "fire"}, model.vectors(["fire"]), base.anchors)
        store.publish(lexicon, store.versions())
        published.append(lexicon.version)
    assert store.versions() == published[2:]
    with pytest.raises(ModelError, match="changed during the refresh"):
        store.publish(base, tested_against=published[1:-1])
    with pytest.raises(InputError, match="has no version"):
        store.roll_back(published[0])
    assert store.roll_back() == (published[-1:], published[-2])
    assert store.roll_back(published[3]) == (published[4:-1], published[3])
    assert {path.stem for path in tmp_path.glob("*.lexicon")} == set(published[2:4])
