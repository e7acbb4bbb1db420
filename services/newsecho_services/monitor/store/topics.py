"""The topics, the posts that they are found among, and the words' usual rates."""

from functools import partial

from newsecho.topics.detector import TopicDetector
from newsecho.topics.rates import Usual
from newsecho.topics.rhythm import Rhythm
from newsecho.topics.talk import Talk
from newsecho.topics.topic import TopicRecord
from newsecho_services.monitor.store.database import Database, pack, unpack


class TopicState:
    """Its writes are committed with the store's."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # The stored rates have counted the posts before this position.
        self._counted = 0
        # The latest hour of the rhythm when all of it was last written.
        self._rhythm_hour: int | None = None

    def read(self) -> TopicDetector:
        """The topics with their posts, to be shown. It cannot go on from there."""
        return self._load("WHERE has_topic")

    def restore(self) -> TopicDetector:
        """The detector as it was, but for the news."""
        detector, read = self._load(""), self._database.read_note
        usual = read("usual_rates", Usual)
        self._counted = usual.end if usual else 0
        earlier, latest = (read(name, dict[int, dict[int, int]]) or {} for name in ("rhythm", "latest_rhythm"))
        detector.resume(usual, Rhythm(earlier | latest), read("first_talk", int) or 0)
        return detector

    def write(self, detector: TopicDetector) -> None:
        """Write what has changed since the last call."""
        database, talk, topics, changed = self._database, detector.talk, detector.topics, detector.bursts.dirty
        database.executemany("DELETE FROM topics WHERE id = ?", [(key,) for key in changed if key not in topics])
        records = [(key, pack(topics[key].record)) for key in changed if key in topics]
        database.executemany("REPLACE INTO topics VALUES (?, ?)", records)
        changed.clear()
        if not talk.dirty:
            return
        database.executemany("DELETE FROM talk WHERE page = ?", [(key,) for key in talk.dirty if key not in talk.pages])
        pages = ((key, page) for key in sorted(talk.dirty) if (page := talk.pages.get(key)))
        rows = ((key, any(one.topic_id for one in page), pack(page)) for key, page in pages)
        database.executemany("REPLACE INTO talk VALUES (?, ?, ?)", rows)
        talk.dirty.clear()
        database.write_note("first_talk", detector.first)
        self._write_rhythm(detector.bursts.rhythm.hours)
        # A restart counts the stored posts again, so the rates are written only when one of those goes uncounted.
        if detector.first > self._counted:
            database.write_note("usual_rates", detector.rates.usual())
            self._counted = detector.rates.end

    def _write_rhythm(self, hours: dict[int, dict[int, int]]) -> None:
        """Only the latest hour changes, and the week before it can fill most of a megabyte."""
        if (latest := max(hours, default=None)) is not None:
            if latest != self._rhythm_hour:
                self._database.write_note("rhythm", hours)
                self._rhythm_hour = latest
            self._database.write_note("latest_rhythm", {latest: hours[latest]})

    def _load(self, where: str) -> TopicDetector:
        detector, load = TopicDetector(), self._database.load
        with self._database.snapshot():
            records = list(load("topics", "topic", partial(unpack, kind=TopicRecord)))
            detector.restore_topics(records, load("talk", "posts", partial(unpack, kind=list[Talk]), where))
        return detector
