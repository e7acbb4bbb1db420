from newsecho.topics.bursts import Bursts
from newsecho.topics.rates import Hit
from newsecho.topics.talk import Talk
from newsecho.topics.words import keys_of


def burst(bursts, word, talks):
    (key,) = keys_of(word)
    bursts.follow(talks[-1], [Hit(0, key, 50.0, 100.0, 1000.0, 0, 0)], lambda hit: talks)


def talk(name, text, time, author=None):
    return Talk(name, time, author or name, text, scanned=time)


def test_a_new_topic_never_takes_the_last_post_of_an_older_one(monkeypatch):
    # However unlike the two are judged, the older one's posts are all among the seeds.
    monkeypatch.setattr("newsecho.topics.bursts._likeness", lambda *_: 0.0)
    bursts, first = Bursts(), [talk(f"a{n}", "reservoir overflow", n, f"author{n % 6}") for n in range(12)]
    burst(bursts, "reservoir", first)
    burst(bursts, "overflow", first + [talk(f"b{n}", "overflow stadium", 20 + n) for n in range(60)])
    assert [len(topic.posts) for topic in bursts.topics.values()] == [1, 71]
    burst(bursts, "reservoir", [talk("late", "reservoir", 400)])


def test_a_term_that_has_gone_back_to_an_older_topic_is_still_its_own_after_a_restart():
    bursts = Bursts()
    for name, other, start in ("a", "overflow dam", 0), ("b", "drowning swimmer", 500), ("c", "overflow dam", 1000):
        talks = [talk(f"{name}{n}", f"reservoir {other}", start + n) for n in range(8)]
        earlier = [one for topic in bursts.topics.values() for one in topic.posts.values()]
        burst(bursts, "reservoir", earlier + talks)
    assert [len(topic.posts) for topic in bursts.topics.values()] == [16, 8]
    restarted = Bursts()
    for topic in bursts.topics.values():
        restarted.restore(topic)
    burst(restarted, "reservoir", [talk("next", "reservoir", 1010)])
    assert [len(topic.posts) for topic in restarted.topics.values()] == [17, 8]
