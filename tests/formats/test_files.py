"""Plain records in JSON and tables, as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tracemalloc
from datetime import UTC, datetime

import msgspec
import pytest

from newsecho.core.errors import InputError
from newsecho.core.records import Article, Post
from newsecho.formats import blocks, json_text
from newsecho.formats.entries import MAX_RECORD
from newsecho.formats.reading import encode_records, parse_message, read_file, read_records
from tests.formats.harness import Pipe, json_lines, read, read_basics, read_clean

WHEN = datetime(2027, 1, 20, 15, 7, tzinfo=UTC)
POSTS = [
    Post("1440716895355764743", 'Enchente em São Paulo; "grave", diz\nprefeito', WHEN, "pt", "ana"),
    Post("2", "Storm hits the coast", WHEN, "en", "bo", ("https://a.example/x,y", "https://b.example/")),
    Post("3", deleted=True),
]
HEADER = ["id", "text", "created_at", "lang", "author", "urls", "deleted"]
OBJECTS = json.loads(msgspec.json.encode(POSTS))
LINES = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in OBJECTS)


def table(header=HEADER, when="2027-01-20T15:07:00Z", true="true", **dialect):
    text = io.StringIO()
    rows = [
        [
            post.id,
            post.text,
            post.created_at and when,
            post.lang,
            post.author,
            " ".join(post.urls),
            (post.deleted and true) or "",
        ]
        for post in POSTS
    ]
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


SAVED = {
    "json lines": LINES,
    "json lines from Windows": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "json lines from PowerShell": LINES.encode("utf-16"),
    "json lines with commas and a comment": "// export\n" + LINES.replace("}\n", "},\n"),
    "json lines with other keys": json_lines(*({key.title(): one[key] for key in one} | {"n": [1]} for one in OBJECTS)),
    "json lines with numbers": LINES.replace('"1440716895355764743"', "1440716895355764743").replace('"2"', "2.0"),
    "json lines with NaN": LINES.replace('"deleted"', '"author": NaN, "deleted"'),
    "array": json.dumps(OBJECTS),
    "indented array in a fence": f"```json\n{json.dumps(OBJECTS, indent=2)}\n```",
    "indented objects": "\n".join(json.dumps(one, indent="\t") for one in OBJECTS),
    "wrapped array": json.dumps({"count": 3, "posts": OBJECTS}, indent=1),
    "gzip in two members": gzip.compress(LINES[:50].encode()) + gzip.compress(LINES[50:].encode()),
    "bzip2": bz2.compress(LINES.encode(), 1),
    "xz": lzma.compress(LINES.encode(), preset=0),
    "csv": table(),
    "excel in Brazil": "\ufeffsep=;\r\n"
    + table(
        ["ID", "Texto", "Data de publicação", "Idioma", "Autor", "Links", "Excluído"],
        "20/01/2027 12:07 BRT",
        "VERDADEIRO",
        delimiter=";",
    ).replace("\n", "\r\n"),
    "excel's unicode text": table(delimiter="\t", when="1/20/2027 3:07 PM").encode("utf-16"),
    "old mac": table().replace("\n", "\r"),
    "title rows and empty rows": f'Mentions, "all\nQuery:,flood\n,,\n\n{table(quoting=csv.QUOTE_ALL)},,,,\n \n',
    "monitoring tool": table(
        ["Tweet Id ", "Full Text", "Date (GMT-3)", "Language", "Screen Name", "Expanded URLs", "Deleted"],
        "20-Jan-2027 12:07PM",
    ).replace("1440716895355764743", '"=""1440716895355764743"""'),
    "r and databases": table().replace(",,,,,,true", ",,NA,NULL,N/A,#N/D,true").replace("ana,,", "ana,NaN,NA"),
    "a zone in the header": table([*HEADER[:2], "Date (America/Sao_Paulo)", *HEADER[3:]], "2027-01-20 12:07"),
    "a region in the header": table([*HEADER[:2], "Data (horário de Brasília)", *HEADER[3:]], "20/01/2027 12:07"),
    "two files joined": table().replace("\n3,", f"\n{','.join(HEADER)}\n3,"),
}


@pytest.mark.parametrize("piece", [None, 7])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_posts(name, piece):
    assert read_basics(SAVED[name], piece=piece) == POSTS


def test_news_under_usual_names_and_a_link_as_its_id():
    article = Article("https://a.example/1", "Flood", "Water rose.", WHEN, "https://a.example/1", "Daily")
    row = {"headline": "Flood", "content": "Water rose.", "publishedAt": "2027-01-20T15:07Z", "url": article.url}
    assert read_clean(json.dumps({"articles": [row | {"source": {"name": "Daily"}}]}), Article) == [article]
    text = f"Manchete;Resumo;Data;Hora;Link;Veículo\nFlood;Water rose.;20/01/2027;15h07;{article.url};Daily\n"
    assert read_clean(text, Article) == [article]


def test_keys_that_x_also_uses_do_not_make_a_post_one_of_xs():
    line = json_lines({"id": 1, "text": "&amp;", "author": 7, "entities": ["Rio"], "data": {"a": 1}})
    assert read_clean(line) == [Post("1", "&amp;", author="7")]
    line = json_lines({"id": 1, "text": "a", "author_id": 7, "created_at": "02/01/2027"})
    assert read_clean(line, date_order="dmy")[0].created_at == datetime(2027, 1, 2, tzinfo=UTC)
    assert read_basics(json_lines({"data": {"id": "1", "text": "&amp;"}})) == [Post("1", "&")]


def test_flattened_and_scraped_tweets_keep_their_time_author_and_links():
    flat = {"id_str": "1", "text": "a", "user": "ana", "date": "2027-01-20 15:07"}
    scraped = flat | {"user": {"screen_name": "ana", "name": "Ana"}, "links": [{"url": "https://a.example/"}]}
    assert read_basics(json_lines(flat, scraped)) == [
        Post("1", "a", WHEN, author="ana", urls=urls) for urls in ((), ("https://a.example/",))
    ]


def test_html_in_a_plain_record_becomes_text():
    body = '<div class="story"><p>São <b>Paulo</b></p><script>track()</script>alagada</div>'
    rows = json_lines({"id": 1, "content": body}, {"id": 2, "text": "Acme <ACM> up, a<b"})
    assert [one.text for one in read_clean(rows, Article)] == ["São Paulo\nalagada", "Acme <ACM> up, a<b"]
    toot = {"id": 1, "content": '<p>See <a href="https://a.example/1"><span>this</span></a></p>'}
    assert read_clean(json_lines(toot)) == [Post("1", "See this", urls=("https://a.example/1",))]


@pytest.mark.parametrize(("day", "clock"), [("2027-01-20 00:00:00", "15:00:00"), ("1/20/2027 0:00", "3 PM")])
def test_a_column_of_times_completes_a_column_of_dates(day, clock):
    assert read_clean(f"id,text,Date,Time\n1,a,{day},{clock}\n")[0].created_at == WHEN.replace(minute=0)


def test_a_remark_that_names_no_zone_is_ignored():
    assert read_clean("id,text,Date (__init__/x)\n1,a,2027-01-20 15:07\n")[0].created_at == WHEN


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["posts", "data"])
def test_a_wrapped_list_may_be_longer_than_a_record_may(monkeypatch, name, indent):
    for module in (blocks, json_text):
        monkeypatch.setattr(module, "MAX_RECORD", 1 << 19)
    items = [{"id": number, "text": "w" * 1000} for number in range(1200)]
    pages = [{"tags": ["a"], name: items, "next": {"pages": [2]}}, {name: items[:1]}]
    posts = read_clean("\n".join(json.dumps(page, indent=indent) for page in pages))
    assert [int(post.id) for post in posts] == [*range(1200), 0]


def test_a_wrapped_list_loses_only_what_is_broken_or_missing():
    whole = json.dumps({"count": 3, "posts": OBJECTS}, indent=2)
    posts, [(line, _)] = read(whole.replace('"Storm', "Storm"))
    assert (posts, line) == ([POSTS[0], POSTS[2]], 11)
    for text in (whole, json.dumps({"posts": OBJECTS})):
        posts, [_] = read(text[: text.index("deleted")])
        assert posts == POSTS[:2]


def test_a_table_that_is_cut_in_its_last_row_says_so_and_a_typed_one_is_read():
    posts, [(line, cause)] = read("id,text,lang\n1,whole,en\n2,cu")
    assert (len(posts), line) == (1, 3) and "cut short" in cause
    for typed in ("1,a,en\n2,b\n", "1,a\n2,b,en\n3,c", "1,a"):
        assert read_clean(f"id,text,lang\n{typed}")[0].text == "a"


@pytest.mark.parametrize("header", ["Código;Texto", "id;Texto;Data de publicação"])
def test_a_header_in_another_encoding_is_never_half_understood(header):
    posts, [(_, cause)] = read(f"{header}\n1;plain\n".encode("cp1252"))
    assert posts == [] and "--encoding" in cause


def test_unusual_columns_are_named_by_the_user():
    text = "Ref,Fala,text\n1,hello,ignored\n"
    assert read_clean(text, columns={"id": "ref", "text": "Fala"}) == [Post("1", "hello")]
    assert "no column for the id" in read(text)[1][0][1]
    assert "no column for 'Other'" in read(text, columns={"id": "Ref", "text": "Other"})[1][0][1]


def test_another_encoding_is_named_and_never_misread():
    data = "id,text\n1,São Paulo\n2,plain\n".encode("cp1252")
    posts, [(line, cause)] = read(data)
    assert (posts, line) == ([Post("2", "plain")], 2) and "--encoding" in cause
    assert read_clean(data, encoding="cp1252")[0].text == "São Paulo"


GOOD = {"csv": "id,text\n1,good\n{}\n3,good\n", "json": '{{"id":"1","text":"good"}}\n\n{}\n{{"id":"3","text":"good"}}'}


@pytest.mark.parametrize(
    ("form", "line", "cause"),
    [
        ("csv", "1.23E+18,secret", "rounded"),
        ("csv", '"1,23457E+18",secret', "rounded"),
        ("csv", ",secret", "no id"),
        ("csv", "2,secret, and more", "needs quotes"),
        ("csv", '2,"secret', "never closed"),
        ("json", '{"id": 1.23e18, "text": "secret"}', "rounded"),
        ("json", '{"id": true, "text": "secret"}', "neither text nor"),
        ("json", '{"id": "2", "words": "secret"}', "no text"),
        ("json", '{"id": "2", "text": ["secret"]}', "not a string"),
        ("json", '{"id": "2", "text": "x", "created_at": "secret words"}', "cannot be read"),
        ("json", '{"id": "2", "text": "secret', "not valid JSON"),
        ("json", '"secret"', "not an object"),
        pytest.param("json", '{"a":' * 200_000, "nested too deeply", id="deep"),
        pytest.param("json", "long", "16 MiB", id="long json"),
        pytest.param("csv", "long", "16 MiB", id="long csv"),
    ],
)
def test_a_bad_record_is_named_without_its_text_and_the_rest_is_read(form, line, cause):
    posts, [bad] = read(GOOD[form].format("x" * (MAX_RECORD + 1) if line == "long" else line))
    assert [post.id for post in posts] == ["1", "3"]
    assert bad[0] == 3 and cause in bad[1] and "secret" not in bad[1]


def test_a_broken_item_of_an_indented_array_costs_only_itself():
    posts, [(line, _)] = read(json.dumps(OBJECTS, indent=2).replace('"Storm', "Storm"))
    assert (posts, line) == ([POSTS[0], POSTS[2]], 9)


def test_quotes_in_an_unquoted_table_are_text():
    posts = read_clean('id\ttext\n1\t"Never again" she said\n2\t"open\n3\tend\n')
    assert [post.text for post in posts] == ['"Never again" she said', '"open', "end"]


def test_half_an_emoji_or_a_raw_tab_does_not_cost_the_post():
    assert read_clean('{"id": "1", "text": "raw\ttab"}') == [Post("1", "raw\ttab")]
    assert read_clean('{"id": "1", "text": "cut \\ud83d"}') == [Post("1", "cut ?")]


@pytest.mark.parametrize(
    ("content", "kept", "cause"),
    [
        (gzip.compress(LINES.encode())[:-4], 3, "cut short"),
        (json.dumps(OBJECTS)[:-1], 3, "cut short"),
        (b"PK\x03\x04workbook", 0, "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0workbook", 0, "save it as .xlsx or CSV"),
        (gzip.compress(LINES.encode() + b"\n" * (8 << 20)), 3, "compression bomb"),
        ("[" * 100_000, 0, "nested too deeply"),
        ("just some words\n", 0, "not JSON or a feed"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_finished_gives_what_it_has_and_the_cause(content, kept, cause):
    posts, [bad] = read(content)
    assert posts == POSTS[:kept] and cause in bad[1]


@pytest.mark.parametrize(
    "pieces", [['{"id":"1","text":"a"}\n', "{"], ["id,text\n1,a\n", "2"], ['[\n{"id":"1","text":"a"},\n', "{"]]
)
def test_a_slow_pipe_is_answered_before_more_is_read(pieces):
    pipe = Pipe(piece.encode() for piece in pieces)
    assert next(read_records(io.BufferedReader(pipe), "-", Post)).records == [Post("1", "a")]
    assert len(pipe.pieces) == 1


@pytest.mark.parametrize(
    ("start", "row"), [("", '{{"id":{},"text":"{}"}}\n'), ("[", '{{"id":{},"text":"{}"}},'), ("id,text\n", "{},{}\n")]
)
def test_memory_does_not_grow_with_the_file(start, row):
    stream = io.BytesIO((start + "".join(row.format(number, "w" * 2000) for number in range(10_000))).encode())
    tracemalloc.start()
    count = sum(len(batch.records) for batch in read_records(stream, "-", Post))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 10_000 and peak < 8 << 20


def test_what_is_written_reads_back_the_same_from_a_file_or_a_message():
    closed = msgspec.structs.replace(Post.account_deletion("cy"), created_at=WHEN)
    posts = [*POSTS, Post("4"), Post("1e5", " spaced\u2028 ", lang="pt-BR"), Post.account_deletion("bo"), closed]
    articles = [Article("a", "Title", "Text", WHEN, "https://a.example", "Daily", "en"), Article("b", deleted=True)]
    for records in (posts, articles):
        kind = type(records[0])
        assert read_clean(encode_records(records), kind) == records
        assert [parse_message(msgspec.json.encode(one), kind)[0] for one in records] == records
    assert encode_records([Post.account_deletion("bo")]) == b'{"author":"bo","deleted":true}\n'


@pytest.mark.parametrize("payload", [b"", b"[]", b"null", b"{}", b'{"id":"1","text":"\xff"}', b"<html/>"])
def test_a_bad_message_raises_value_error(payload):
    with pytest.raises(ValueError, match=r"\w"):
        parse_message(payload, Post)


def test_read_file_raises_on_a_bad_record_unless_told_what_to_do(tmp_path):
    (path := tmp_path / "posts.jsonl").write_text("{}\n" + LINES, "utf-8")
    with pytest.raises(InputError, match=r"posts\.jsonl:1: the record has no id"):
        list(read_file(path, Post))
    bad = []
    assert list(read_file(path, Post, on_bad=bad.append)) == POSTS and len(bad) == 1


def test_damaged_files_never_crash_and_give_only_records_that_can_be_written():
    chance = random.Random(1)
    for _ in range(1500):
        saved = chance.choice(list(SAVED.values()))
        data = bytearray(saved.encode() if isinstance(saved, str) else saved)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 9)] = chance.choice([b"", b'"', b"\n", b"\xff", b"[", b"{", b",", b"\0"])
        posts, _ = read(bytes(data), piece=chance.choice([None, 50]))
        assert read_clean(encode_records(posts)) == posts
