"""The routes by which another program sends articles and posts, or has posts matched."""

import asyncio
import contextlib
from collections.abc import Iterator
from itertools import groupby
from typing import Generic, NamedTuple

import msgspec
from aiohttp import web

from newsecho.batches.kinds import Reason
from newsecho.core.records import Article, Match, Post, name_fault
from newsecho.formats.entries import Record
from newsecho.formats.entry_reader import BadRecord
from newsecho.formats.json_text import decode_value
from newsecho.formats.options import ReadOptions
from newsecho.formats.remedies import WITHOUT_OPTIONS
from newsecho.formats.rows import RowReader
from newsecho_services.monitor.web.intake import Intake
from newsecho_services.monitor.web.parameters import json_bytes_of
from newsecho_services.monitor.web.text_matcher import TextMatcher
from newsecho_services.monitor.web.turns import in_turns

# So that a request is answered within a client's usual timeout, and all those in hand fit in memory.
MOST_POSTS, MOST_ARTICLES, LARGEST_BODY, MOST_IN_HAND = 10_000, 1000, 8 << 20, 32
# Each record must fit in a Kafka message.
LONGEST_RECORD = 512 << 10
# A smaller body is read in a few milliseconds, which is not worth a thread.
_READ_AT_ONCE = 128 << 10
_POSTS_A_TURN = 2048
_REASONS = [reason.name.lower() for reason in Reason]


class Fault(msgspec.Struct):
    """A record that could not be read. `index` is its position from 0. If it is `kept`, only one field was lost."""

    index: int
    cause: str
    kept: bool


class Stored(msgspec.Struct):
    """How many records are stored, what was wrong with any others, and what else the sender should know."""

    accepted: int
    errors: list[Fault]
    notes: list[str]


class NoMatch(msgspec.Struct, gc=False):
    """A post that has no match, and why."""

    index: int
    post_id: str
    reason: str


class Matches(msgspec.Struct):
    """The matches in the order of their posts, the posts that have none, and the records that could not be read."""

    matches: list[Match]
    unmatched: list[NoMatch]
    errors: list[Fault]
    notes: list[str]


class _Read(NamedTuple, Generic[Record]):
    records: list[Record]
    places: list[int]
    # For each record, whether its id is only its position.
    anonymous: list[bool]
    bad: list[BadRecord]
    notes: list[str]


class RecordsApi:
    """Matching is done in turns, so that the page is answered meanwhile."""

    def __init__(self, text_matcher: TextMatcher, intake: Intake) -> None:
        self._text_matcher, self._intake = text_matcher, intake
        # Shared by the requests, so that X's deletion of an edited post finds the post.
        self._stream = ReadOptions()
        self._in_hand = 0
        # Large requests wait for each other, or the page would wait for a turn of each.
        self._large = asyncio.Lock()
        # They are also read one at a time, since a decoded body can take a hundred times its size.
        self._reading = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        """The three routes."""
        return [
            web.post("/api/articles", self._articles),
            web.post("/api/posts", self._posts),
            web.post("/api/match", self._match),
        ]

    async def _articles(self, request: web.Request) -> web.Response:
        with self._admitted(self._intake.refusal):
            read = await self._read(
                request, Article, RowReader(Article, gives_ids=False, longest=LONGEST_RECORD, remedies=WITHOUT_OPTIONS)
            )
            notes = await self._intake.add_news(read.records)
            self._intake.note_request("news", len(read.records), read.bad)
            return _json(Stored(len(read.records), _faults(read.bad), read.notes + notes))

    async def _posts(self, request: web.Request) -> web.Response:
        with self._admitted(self._intake.refusal):
            reader = RowReader(Post, self._stream, gives_ids=False, longest=LONGEST_RECORD, remedies=WITHOUT_OPTIONS)
            read = await self._read(request, Post, reader)
            notes = await self._intake.add_posts(read.records)
            self._intake.note_request("posts", len(read.records), read.bad)
            return _json(Stored(len(read.records), _faults(read.bad), read.notes + notes))

    async def _match(self, request: web.Request) -> web.Response:
        with self._admitted(None):
            reader = RowReader(Post, longest=LONGEST_RECORD, remedies=WITHOUT_OPTIONS)
            posts, places, anonymous, bad, notes = await self._read(request, Post, reader)
            await self._intake.wait_for_news()
            outcomes = self._text_matcher.outcomes(len(posts))
            async with contextlib.AsyncExitStack() as stack:
                async for some in in_turns(posts, _POSTS_A_TURN):
                    for run, is_anonymous in _runs(anonymous, some):
                        outcomes.add(posts[run], places[run], anonymous=is_anonymous)
                    if not some.start and some.stop < len(posts):
                        await stack.enter_async_context(self._large)
            reasons, matches = outcomes.final()
            unmatched = [
                NoMatch(place, post.id, _REASONS[reason])
                for place, post, reason in zip(outcomes.places, outcomes.posts, reasons, strict=True)
                if reason != Reason.MATCHED
            ]
            # A post that is in the request twice has its matches once.
            distinct = {id(match): match for own in matches.values() for match in own}
            bad += [BadRecord("posts", place, cause) for place, cause in outcomes.failures.items()]
            return _json(Matches(list(distinct.values()), unmatched, _faults(bad), notes))

    @contextlib.contextmanager
    def _admitted(self, refusal: str | None) -> Iterator[None]:
        if refusal:
            raise web.HTTPConflict(text=refusal)
        if self._in_hand >= MOST_IN_HAND:
            busy = f"{MOST_IN_HAND} requests with records are in hand already. Send this one again shortly."
            raise web.HTTPTooManyRequests(text=busy, headers={"Retry-After": "1"})
        self._in_hand += 1
        try:
            yield
        finally:
            self._in_hand -= 1

    async def _read(self, request: web.Request, kind: type[Record], reader: RowReader[Record]) -> _Read[Record]:
        body = await json_bytes_of(request, LARGEST_BODY)
        if len(body) < _READ_AT_ONCE:
            return _parse(body, kind, reader)
        async with self._reading:
            return await asyncio.to_thread(_parse, body, kind, reader)


def _runs(flags: list[bool], within: slice) -> Iterator[tuple[slice, bool]]:
    start = within.start
    for flag, alike in groupby(flags[within]):
        run = slice(start, start + len(list(alike)))
        yield run, flag
        start = run.stop


def _parse(body: bytes, kind: type[Record], reader: RowReader[Record]) -> _Read[Record]:
    key, most = ("posts", MOST_POSTS) if kind is Post else ("articles", MOST_ARTICLES)
    try:
        value = decode_value(body)
    except ValueError as error:
        raise web.HTTPBadRequest(text=f"The body cannot be read: {error}.") from None
    if not (type(value) is dict and value.keys() == {key} and type(value[key]) is list):
        raise web.HTTPBadRequest(text=f'The body must be {{"{key}": [...]}}, with no other key.')
    _check_count(len(value[key]), key, most)
    read, count = _Read[Record]([], [], [], [], []), 0
    for rows in reader.of_items(value[key]):
        # One item may be a whole page of records.
        count += len(rows.records) + sum([not bad.kept for bad in rows.bad])
        _check_count(count, key, most)
        read.bad.extend(rows.bad)
        for record, place in zip(rows.records, rows.places, strict=True):
            if fault := name_fault(record):
                read.bad.append(BadRecord(key, place, fault))
            else:
                read.records.append(record)
                read.places.append(place)
                read.anonymous.append(rows.anonymous)
    read.notes.extend(reader.notes())
    return read


def _check_count(count: int, noun: str, most: int) -> None:
    if count > most:
        text = f"A request can have {most:,} {noun} at most. Send them in several."
        raise web.HTTPRequestEntityTooLarge(most, count, text=text)


def _faults(bad: list[BadRecord]) -> list[Fault]:
    return [Fault(one.line, one.cause, one.kept) for one in sorted(bad, key=lambda one: one.line)]


def _json(answer: msgspec.Struct) -> web.Response:
    return web.Response(body=msgspec.json.encode(answer), content_type="application/json")
