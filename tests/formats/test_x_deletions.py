import json

import pytest
from click.testing import CliRunner

from newsecho.core.records import Post
from newsecho.formats.reading import parse_message
from newsecho_services.cli.main import newsecho
from tests.formats.wire import x_post

LINK = "https://daily.example/flood"
EDITS = {
    "v2": {"data": x_post(12, LINK, edit_history_tweet_ids=["10", "11", "12"])},
    "v1.1": {
        "id_str": "12",
        "text": LINK,
        "entities": {},
        "edit_history": {"initial_tweet_id": "10", "edit_tweet_ids": ["10", "11", "12"]},
    },
    "notice": {"data": {"tweet_edit": {"initial_tweet_id": "10", "edit_tweet_ids": ["10", "11", "12"]}}},
}
DELETIONS = {
    "stream": {"data": {"delete": {"tweet": {"id": "12", "author_id": "42"}}}},
    "batch": {"id": "11", "action": "delete", "reason": "deleted"},
}


@pytest.fixture
def standing(model, tmp_path):
    """The posts whose matches stand after `match` has read files of the given lines."""

    def run(*files):
        (news := tmp_path / "news.jsonl").write_text(json.dumps({"id": "a", "title": "River floods town", "url": LINK}))
        arguments = ["match", "--news", str(news)]
        for number, lines in enumerate(files):
            (path := tmp_path / f"{number}.jsonl").write_text("\n".join(map(json.dumps, lines)))
            arguments += ["--posts", str(path)]
        result = CliRunner().invoke(newsecho, arguments)
        assert result.exit_code == 0, result.output
        last = {record["post_id"]: record for record in map(json.loads, result.stdout.splitlines())}
        return {post_id for post_id, record in last.items() if "score" in record}

    return run


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("deletion", DELETIONS)
def test_deleting_any_version_deletes_the_post_whichever_file_comes_first(standing, edit, deletion):
    posts = [x_post(10, LINK), EDITS[edit], x_post(20, LINK)]
    assert standing(posts) == {"10", "20"}
    assert standing(posts, [DELETIONS[deletion]]) == standing([DELETIONS[deletion]], posts) == {"20"}


def test_a_batch_job_on_users_takes_their_posts_until_they_are_restored(standing):
    posts = [x_post(1, LINK), x_post(2, LINK, author_id="43"), x_post(3, LINK, author_id="44")]
    job = [
        {"id": "42", "action": "delete", "reason": "protected", "redacted_at": "2027-01-02T13:00:00Z"},
        {"id": "43", "action": "delete", "reason": "deactivated", "redacted_at": None},
        {"id": "3", "action": "rehydrate", "reason": "tweet_edited"},
    ]
    assert standing(posts, job, [x_post(4, LINK, created_at="2027-01-02T14:00:00Z")]) == {"3", "4"}


def test_a_batch_job_on_posts_spares_an_account_with_the_same_number(standing):
    posts = [x_post(43, LINK), x_post(2, LINK, author_id="43"), x_post(3, LINK, author_id="900000000")]
    old = {"id": "900000000", "action": "delete", "reason": "deleted", "created_at": "2008-08-27T10:00:00Z"}
    assert standing(posts, [{"id": "43", "action": "delete", "reason": "deleted"}, old]) == {"2", "3"}
    assert standing(posts, [old | {"created_at": "2012-10-23T10:00:00Z"}]) == {"43", "2"}


def test_an_action_that_x_does_not_have_is_not_passed_over():
    with pytest.raises(ValueError, match="not delete, rehydrate or scrub_geo"):
        parse_message(b'{"id": "1", "action": "Delete", "reason": "deleted"}', Post)
