import os

from newsecho import Article
from tests.monitor.scripted_day import write_lines
from tests.services.deployment import wait_for


def test_the_status_follows_a_pipe_from_silence_through_rejected_lines_to_its_close(start, tmp_path):
    write_lines(tmp_path / "news.jsonl", [Article("a", "Flood in Marlow")])
    os.mkfifo(pipe := tmp_path / "posts.jsonl")
    _, page = start("--news", tmp_path / "news.jsonl", "--posts", pipe)

    def until(whole, own):
        def has_come():
            status = page("status")
            return (status["sources_state"], status["sources"][1]["state"]) == (whole, own) and status

        return wait_for(has_come, own)

    wait_for(lambda: page("status")["sources"][0]["state"] == "ended", "the news")
    assert until("starting", "waiting")["waiting_for"] == ["posts"]
    with pipe.open("w", buffering=1) as writer:
        writer.write('{"id": "1", "text": ["private words"]}\n' * 3)
        posts = until("down", "failing")["sources"][1]
        assert (posts["name"], posts["records"], posts["rejected"]) == ("posts from posts.jsonl", 0, 3)
        assert posts["last_error"]["message"] == "line 3: the text is not a string"
        writer.write('{"id": "1", "text": "Sound"}\n')
        assert until("live", "ok")["waiting_for"] == []
    assert until("down", "waiting")["sources"][1]["detail"] == "the pipe's writer has closed it"
