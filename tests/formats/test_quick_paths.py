"""Reading many entries at once, or an expected shape, gives what reading each by itself does."""

import json
import random

import pytest

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import PartlyReadError
from newsecho.formats.shapes import Parser
from tests.formats import wire
from tests.formats.harness import read_clean
from tests.formats.test_post_details import INCLUDES, STATUS, V2

USUAL = {
    "created_at": "2027-01-20T15:07:00Z",
    "time": "15:07",
    "lang": "pt",
    "author": "ana",
    "urls": ["https://daily.example/1"],
    "url": "https://daily.example/2",
    "likes": 3,
    "like_count": "4",
    "followers": "1,200",
    "handle": "@ana",
    "reply_to": "7",
    "context": "A quay",
    "deleted": False,
    "title": "Ferries",
}
ODD = [None, "", 7, 1.5e18, "1.5E+18", "[deleted]", "<p>a</p>", "en|pt", "2027-01-20", {"username": "bo"}, [], True]


def parser():
    return Parser(Post, DateReader(), {})


def outcome(parser, entry):
    try:
        return parser.parse(entry)
    except PartlyReadError as error:
        return error.records, str(error)
    except ValueError as error:
        return str(error)


def test_plain_posts_read_at_once_equal_those_read_one_by_one():
    chance, taken = random.Random(4), 0
    for _ in range(1500):
        usual = {"id": "1", "text": "Oh no"} | dict(chance.sample(list(USUAL.items()), chance.randrange(5)))
        rows = [usual, usual | {chance.choice([*usual, "author"]): chance.choice(ODD)}, usual][chance.randrange(3) :]
        entries = list(enumerate(map(json.dumps, rows)))
        if (together := parser().parse_plain(entries)) is not None:
            taken += 1
            assert together == [post for _, entry in entries for post in parser().parse(entry)]
    assert 1000 < taken < 1500


@pytest.mark.parametrize("first", [{"data": V2, "includes": INCLUDES}, STATUS])
def test_the_shape_of_one_entry_does_not_change_how_the_next_is_read(first):
    others = [
        first,
        {"data": [V2, wire.x_post(8, "a"), wire.x_post(5, 5)], "includes": INCLUDES},
        {"data": [V2, wire.x_post(8, "a")], "includes": INCLUDES},
        {"data": {"id": "1", "text": "&amp;", "author_id": "2", "entities": {}, "urls": []}},
        {"data": {"delete": {"tweet": {"id": "2"}}}},
        {"id": "1", "text": "plain", "data": V2},
        STATUS | {"visibility": "direct"},
        {"id": "1", "uri": "a", "account": {}, "text": "plain"},
    ]
    for other in map(json.dumps, others):
        (used := parser()).parse(json.dumps(first))
        assert outcome(used, other) == outcome(parser(), other)


def test_a_carriage_return_at_the_end_of_a_block_is_still_a_line_end():
    for piece in range(1, 12):
        assert read_clean("id,text\r1,a\r2,b\r\n3,c", piece=piece) == [Post("1", "a"), Post("2", "b"), Post("3", "c")]
