"""An article's own fields, from its file to its matches."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

from newsecho.core.errors import InputError
from newsecho.core.records import Article, check_records
from newsecho.formats.article_extras import MAX_FIELDS, MAX_VALUE
from newsecho.formats.reading import encode_records
from newsecho_services.cli.main import newsecho
from tests.formats import wire
from tests.formats.harness import json_lines, notes_on, read_clean

LINK = "https://checks.example/ferry"
ROW = {"title": "Ferries are free", "url": LINK}
REVIEW = {"@type": "ClaimReview", "claimReviewed": "Ferries are free", "url": LINK, "author": {"name": "Checker"}}
CONTENTS = {
    "a table": (f",title,url,Verdict,desk,note\n0,Ferries,{LINK},False,NA,\n", {"Verdict": "False"}),
    "json": (
        json_lines(ROW | {"checked": True, "stars": 4, "tags": ["a", "b"], "by": {"desk": "Isles"}, "_id": 1}),
        {"checked": "true", "stars": "4", "tags": "a, b", "by.desk": "Isles"},
    ),
    "the plain form": (json_lines(ROW | {"extra": {"image": "a", "title": "b"}}), {"image": "a", "title": "b"}),
    "claimreview": (
        json_lines(REVIEW | {"reviewRating": {"alternateName": "False", "ratingValue": 1, "bestRating": 5}}),
        {"verdict": "False", "rating": "1"},
    ),
    "fact check api": (
        json_lines({"text": "Free", "claimant": "A page", "claimReview": [{"url": LINK, "textualRating": "False"}]}),
        {"verdict": "False", "claimant": "A page"},
    ),
    "newsapi": (json_lines(ROW | {"source": {"id": "daily", "name": "Daily"}, "urlToImage": LINK}), None),
    "news-please": (json_lines(ROW | {"date_download": "2027", "date_modify": "2027", "filename": "x.json"}), None),
    "json feed": (json_lines(ROW | {"id": "1", "content_text": "a", "tags": ["a"], "banner_image": LINK}), None),
    "rss": (wire.rss({"title": "Ferries", "link": LINK, "category": "Isles"}), None),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_the_users_fields_are_kept_and_a_formats_own_are_not(name):
    content, extra = CONTENTS[name]
    [article] = read_clean(content, Article)
    assert article.extra == extra
    assert read_clean(encode_records([article]), Article) == [article]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            (name, "x")
            for name in ("author_email", "Reporter Phone", "Editor's note", "Notes", "apiKey", "Observações")
        ),
        *(("by", value) for value in ("Ana <ana@checks.example>", f"{LINK}?preview_token=a", "ftp://a:b@cms.example")),
    ],
)
def test_what_looks_private_is_withheld_with_a_note_unless_it_is_asked_for(name, value):
    content = f"title,url,verdict,{{}}\nFerries,{LINK},False,{value}\n"
    assert read_clean(content.format(name), Article)[0].extra == {"verdict": "False"}
    [note] = notes_on(content.format(name), Article)
    assert repr(name) in note
    [asked] = read_clean(content.format(f"extra.{name}"), Article)
    assert asked.extra == {"verdict": "False", name: value}
    assert read_clean(encode_records([asked]), Article) == [asked]


def test_what_only_resembles_something_private_is_kept():
    extra = {"secretary": "Bo", "international": "yes", "hotel": "@inn@social.example", "note": f"{LINK}/@ana.b?page=2"}
    assert read_clean(json_lines(ROW | extra), Article)[0].extra == extra


def test_naming_an_exports_column_adds_no_field():
    assert read_clean(json_lines(REVIEW), Article, columns={"title": "claimReviewed"})[0].extra is None


def test_a_canonical_link_is_a_field_and_reads_back():
    article = Article("1", "Ferries", url=f"{LINK}?amp", canonical_url=LINK)
    assert read_clean(encode_records([article]), Article) == [article]


def test_what_is_past_a_limit_is_left_out_with_a_note():
    content = json_lines(ROW | {"page": "x" * (MAX_VALUE + 1)} | {f"f{n}": "a" for n in range(MAX_FIELDS + 1)}) * 3
    assert list(read_clean(content, Article)[0].extra) == [f"f{n}" for n in range(MAX_FIELDS)]
    long, last = notes_on(content, Article)
    assert "'page'" in long and f"'f{MAX_FIELDS}'" in last


@pytest.mark.parametrize("extra", ["False", {"stars": 4}])
def test_python_must_give_strings(extra):
    with pytest.raises(InputError, match="extra must be"):
        check_records([Article("1", "a", extra=extra)], Article)


def test_matches_carry_them_and_a_spreadsheet_gets_a_safe_column_for_each(tmp_path, model):
    extra = {"verdict": "False", "a;=b": "=1+1"}
    (tmp_path / "news").write_text(json_lines(ROW | extra))
    (tmp_path / "posts").write_text(json_lines({"id": 1, "text": LINK}))
    command = ["match", "--news", str(tmp_path / "news"), "--posts", str(tmp_path / "posts"), "--format"]
    assert json.loads(CliRunner().invoke(newsecho, [*command, "jsonl"]).stdout)["extra"] == extra
    [row] = csv.DictReader(io.StringIO(CliRunner().invoke(newsecho, [*command, "csv"]).stdout))
    assert (row["extra.verdict"], row["extra.a;'=b"]) == ("False", "'=1+1")
