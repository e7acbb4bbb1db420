"""Columns as other tools name them, fields inside fields, and the notes on what was not used."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

from newsecho.core.records import Article, Post
from newsecho.formats.reading import read_file
from newsecho_services.cli.main import newsecho
from tests.formats.harness import basics, json_lines, notes_on, read, read_basics, read_clean

WHEN, UNIX, LINK = datetime(2027, 1, 20, 15, 7, tzinfo=UTC), 1800457620, "https://daily.example/ferry"
OWN = "https://social.example/1"
POST_TABLES = {
    "minet": "id,timestamp_utc,local_time,user_screen_name,text,url,user_created_at,links,card_link\n"
    f"1,{UNIX},2027-01-20T16:07:00,ana,Ferry strike,{OWN},2009-01-01T00:00:00,,{LINK}",
    "4cat": f"id,thread_id,author,subject,body,timestamp,unix_timestamp,urls\n1,1,ana,,Ferry strike,,{UNIX},{LINK}",
    "twarc-csv": "id,author_id,created_at,text,entities.urls,author.created_at,author.url\n"
    f'1,ana,2027-01-20T15:07:00.000Z,Ferry strike,"[{{""url"": ""https://t.co/a"", ""expanded_url"": ""{LINK}""}}]",,',
    "crowdtangle": "Page Name,User Name,Page Created,Post Created,URL,Message,Link,Final Link\n"
    f"ana,,2009-01-01 00:00:00,2027-01-20 10:07:00 EST,1,Ferry strike,{LINK},{LINK}",
    "meltwater": f"Date,Headline,URL,Opening Text,Influencer,Link\n20-Jan-2027 03:07PM,,1,Ferry strike,ana,{LINK}",
    "typed": f"id,text,Created Time,Created Date,Posted by,Shared link\n1,Ferry strike,15:07,20/01/2027,ana,{LINK}",
    "reddit": f"id,title,selftext,created_utc,author,url,edited\n1,Ferry strike,[removed],{UNIX}.0,ana,{LINK},False",
    "a zone in the name": f"id,text,date_utc,from,external_url\n1,Ferry strike,2027-01-20 15:07,ana,{LINK}",
}


@pytest.mark.parametrize("name", POST_TABLES)
def test_a_column_whose_meaning_is_plain_is_used(name):
    zone = UTC if name in ("meltwater", "typed") else ZoneInfo("Asia/Tokyo")
    assert read_basics(POST_TABLES[name], zone=zone) == [Post("1", "Ferry strike", WHEN, None, "ana", (LINK,))]
    assert notes_on(POST_TABLES[name]) == []


@pytest.mark.parametrize(
    "row",
    [
        {"title": "Ferry", "url": LINK, "date_publish": "2027-01-20 15:07", "source_domain": "Daily"},
        {"title": "Ferry", "url": LINK, "seendate": "20270120T150700Z", "domain": "Daily"},
        {"title": "Ferry", "url": LINK, "indexed_date": "2027-02-01", "publish_date": UNIX, "media_name": "Daily"},
        {"webTitle": "Ferry", "webUrl": LINK, "webPublicationDate": UNIX, "site_name": "Daily"},
        {"headline": {"main": "Ferry"}, "web_url": LINK, "pub_date": UNIX, "source": {"title": "Daily"}},
        {"title": "Ferry", "canonical_url": LINK, "published": None, "date": UNIX, "source": "", "outlet": "Daily"},
    ],
)
def test_news_under_other_tools_names(row):
    page = json.dumps({"status": "ok", "response": {"docs": [row]}})
    assert read_clean(page, Article) == [Article(LINK, "Ferry", "", WHEN, LINK, "Daily")]


@pytest.mark.parametrize("count", [1, 300])
def test_unused_columns_that_may_hold_a_missing_field_are_named_once_and_the_remedy_works(count):
    row = {"id": "1", "text": "a", "seen": "2027-01-20 15:07", "ref": LINK, "writer": "ana", "likes": "3"}
    table = ",".join(row) + f"\n{','.join(row.values())}" * count
    nested = {"id": "1", "text": "a", "meta": {key: row[key] for key in ("seen", "ref", "writer", "likes")}}
    for content, prefix in ((table, ""), (json_lines(row) * count, ""), (json_lines(nested) * count, "meta.")):
        columns = {"created_at": f"{prefix}seen", "urls": f"{prefix}ref", "author": f"{prefix}writer"}
        for note, (field, name) in zip(notes_on(content), columns.items(), strict=True):
            assert f"but {name!r} may" in note and f"--post-column {field}=NAME" in note and "ana" not in note
        assert read_basics(content, columns=columns) == [Post("1", "a", WHEN, None, "ana", (LINK,))] * count
        assert notes_on(content, columns=columns) == []


@pytest.mark.parametrize(
    ("content", "options", "note"),
    [
        ("", {}, "holds no post"),
        ("id,text\n", {}, "holds no post"),
        ('{"posts": []}', {}, "holds no post"),
        ("id,text,words\n1,,a\n", {}, "no post has any text"),
        ('{"id": 1, "text": "a"}', {"columns": {"author": "writer"}}, "nothing was found under 'writer'"),
        ("id,text\n1440716895355760000,a\n", {}, "long ids all end in zeros"),
        ("id,text,author\n1,a,1440716895355764700\n", {}, "authors' ids all end in zeros"),
        ("id,text\n1440716895355760000,a\n1440716895355764743,b\n", {}, None),
        ('{"id": 1, "deleted": true}', {}, None),
    ],
)
def test_a_file_that_gives_nothing_usable_says_so(content, options, note):
    assert [note in one for one in notes_on(content, **options)] == [True] * bool(note)


def test_python_gets_a_note_as_a_warning(tmp_path):
    (path := tmp_path / "news.csv").write_text("id,title,crawled\n1,Ferry,2027-01-20\n")
    with pytest.warns(UserWarning, match="'crawled' may hold it; to use one, give --news-column published=NAME"):
        assert list(read_file(path, Article)) == [Article("1", "Ferry")]


@pytest.mark.parametrize(
    "content",
    [
        "id,text,user_id\n1,a,7.5E+17\n2,b,42.0\n",
        json_lines({"id": 1, "text": "a", "user_id": 7.5e17}, {"id": 2, "text": "b", "user_id": 42.0}),
        json.dumps(
            {"data": [{"id": "1", "text": "a", "author_id": 7.5e17}, {"id": "2", "text": "b", "author_id": 42}]}
        ),
    ],
)
def test_a_rounded_author_is_reported_and_the_post_is_kept(content, tmp_path):
    (path := tmp_path / "posts").write_text(content)
    posts = [Post("1", "a"), Post("2", "b", author="42")]
    result = CliRunner().invoke(newsecho, ["read", "--posts", str(path)])
    assert (result.exit_code, read_basics(result.stdout)) == (1, posts)
    assert "author's id" in result.stderr and "their records: 1." in result.stderr and "skipped" not in result.stderr
    with pytest.warns(UserWarning, match="was rounded"):
        assert basics(read_file(path, Post)) == posts


def test_a_rounded_author_stops_only_the_deletion_of_an_account():
    posts, bad = read("id,author,deleted\n1,7.5E+17,true\n,7.5E+17,true\n")
    assert posts == [Post("1", deleted=True)] and ["kept" in cause for _, cause in bad] == [True, False]


@pytest.mark.parametrize(
    "extra",
    [
        {"posted": "yes"},
        {"ts": 12},
        {"post_time": "14:03"},
        {"created_at": None, "date": "soon"},
        {"edited": "not edited"},
        {"edited": {"times": 2}},
        {"urls": [], "links": [1, 2]},
        {"type": "note", "actor": "x", "object": "y"},
        {"item_id": 4, "source_platform": "x", "data": None},
    ],
)
def test_a_column_that_only_has_a_known_name_costs_no_record(extra):
    assert read_clean(json_lines({"id": 1, "text": "a", **extra})) == [Post("1", "a")]
    article = {"id": 1, "title": "a", "claimReviewed": "b", **extra}
    assert read_basics(json_lines(article), Article) == [Article("1", "a")]


def test_a_bad_date_costs_the_record_only_in_a_column_that_surely_is_its_date():
    table = "id,text,sent_at,edited\n1,a,31 Smarch 2027,2027-13-45\n"
    posts, bad = read(table)
    assert posts == [Post("1", "a")] and [cause.endswith("kept without it") for _, cause in bad] == [True, True]
    assert read(table, columns={"created_at": "sent_at"})[0] == read(table.replace("sent_at", "date"))[0] == []


def test_comments_under_one_post_keep_their_own_ids():
    for parent in ("post_id", "url"):
        posts = read_clean(f"{parent},comment_id,text\n{OWN},,a\n{OWN},c1,b\n{OWN},c2,c\n")
        assert [(post.id, post.reply_to) for post in posts] == [(OWN, None), ("c1", OWN), ("c2", OWN)]


def test_a_title_that_stands_in_for_the_text_is_noted_if_another_column_has_sentences():
    [note] = notes_on("id,subject,says\n1,Transport,the ferry is late again\n")
    assert "taken from 'subject'" in note and notes_on("id,title,likes\n1,Ferry strike,3\n") == []


def test_escaped_line_breaks_are_line_breaks_but_a_path_stays():
    posts = read_clean("id,text\n1,Ferry\\n\\nstrike\\r\\nnow\n2,see C:\\news\\now\n")
    assert [post.text for post in posts] == ["Ferry\n\nstrike\nnow", "see C:\\news\\now"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Accept cookies to go on… [+2310 chars]", "Crews walked out.\nAccept cookies to go on…"),
        ("Crews wal... [90 chars]", "Crews walked out."),
        ("Crews walked out. Then they […]", "Crews walked out. Then they […]"),
        ("ONLY AVAILABLE IN PAID PLANS", "Crews walked out."),
        ("Members only. Sign in.", "Crews walked out.\nMembers only. Sign in."),
        ("Crews… Keep reading", "Crews walked out."),
        ("Crews walked [&hellip;]", "Crews walked out."),
        ("Crews walked (...)", "Crews walked out."),
        ("Crews... (812 symbols)", "Crews walked out."),
        ("<p>Dover.</p><p>Crews walked</p><p>out. Talks go on.</p>", "Dover.\nCrews walked\nout. Talks go on."),
    ],
)
def test_a_cut_stub_does_not_displace_the_summary(content, text):
    row = {"url": LINK, "title": "Ferry", "description": "Crews walked out.", "content": content}
    assert read_clean(json_lines(row), Article)[0].text == text


def test_a_path_reaches_inside_objects_and_lists_and_other_fields_are_found_on_the_way():
    row = {"id": 1, "node": {"id": 9, "date": UNIX, "says": [{"v": "a"}, {"v": "b"}]}, "by": [{"nick": "ana"}]}
    columns = {"text": "node.says.1.v", "author": "by.nick"}
    assert read_clean(json_lines(row), columns=columns) == [Post("1", "b", WHEN, author="ana")]
    assert "no text" in read(json_lines(row), columns={"text": "node.other.v"})[1][0][1]


@pytest.mark.parametrize(("wrapper", "count"), [("hits", 2), ("results", 2), ("results", 3000)])
def test_a_list_on_the_path_to_the_text_holds_the_records(wrapper, count):
    items = [{"id": number, "doc": {"says": f"post {number}", "key": f"k{number}"}} for number in range(count)]
    columns = {"text": f"{wrapper}.doc.says", "author": f"{wrapper}.doc.key"}
    posts = read_clean(json.dumps({"took": 3, wrapper: items}), columns=columns)
    assert posts == [Post(str(number), f"post {number}", author=f"k{number}") for number in range(count)]
