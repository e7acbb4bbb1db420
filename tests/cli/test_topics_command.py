import json

from newsecho.core.records import Post
from newsecho.formats.reading import encode_records
from tests.topics.town import burst, chatter, outage_article


def written(path, records):
    path.write_bytes(encode_records(records))
    return path


def test_each_topic_is_printed_once_whatever_the_order_of_the_file(cli, tmp_path):
    records = [*burst()[::-1], *chatter(), Post("b0", deleted=True), Post("undated", "Brindlemoor water")]
    posts = written(tmp_path / "posts.jsonl", records)
    result = cli("topics", "--posts", posts)
    [topic] = map(json.loads, result.stdout.splitlines())
    assert (topic["post_ids"], topic["words"][0]) == ([f"b{n}" for n in range(1, 16)], "brindlemoor")
    assert "2026-05-04T06:08:00Z" <= topic["at"] <= "2026-05-04T06:16:00Z"
    assert "1 posts have no time of day" in result.stderr
    header, row = cli("topics", "--posts", posts, "--format", "table").stdout.splitlines()
    assert "WORDS" in header and "brindlemoor water" in row


def test_a_file_with_only_the_burst_says_why_it_has_no_topic(cli, tmp_path):
    result = cli("topics", "--posts", written(tmp_path / "posts.jsonl", burst()))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "needs about an hour of other posts" in result.stderr


def test_a_later_article_is_named_with_the_lead_and_an_earlier_one_leaves_no_topic(cli, tmp_path):
    posts = written(tmp_path / "posts.jsonl", chatter() + burst())

    def topics(minutes):
        news = written(tmp_path / "news.jsonl", [outage_article(minutes)])
        return [json.loads(line) for line in cli("topics", "--posts", posts, "--news", news).stdout.splitlines()]

    [topic] = topics(420)
    assert (topic["article_id"], topic["led_by"], topic["posts"]) == ("main", 3600, 16)
    assert topics(300) == []
