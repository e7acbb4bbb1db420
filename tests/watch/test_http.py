import json
import signal

from tests.monitor.web.test_records_api import ARTICLE, FLOOD


def test_what_was_answered_outlasts_a_kill_and_what_cannot_be_stored_is_not_answered(start, tmp_path):
    service, page = start("--http", "--no-verify")
    assert page("status")["waiting_for"] == ["news", "posts"]
    page("articles", {"articles": [ARTICLE]})
    posts = [{"id": n, "text": FLOOD, "author": n} for n in range(300)]
    early = {"id": "early", "text": "Rail strike halts trains across Northby"}
    assert page("posts", {"posts": [*posts, early, {"id": 0, "deleted": True}]})["accepted"] == 302
    service.stop(signal.SIGKILL)

    service, page = start("--http", "--no-verify")
    assert page("status")["posts_matched"] == 299
    # The window, the deletion and the post that waits for its article are all there still.
    page("articles", {"articles": [{"id": 2, "title": "Rail strike halts trains across Northby as drivers walk out"}]})
    page("posts", {"posts": [*posts, {"id": "late", "text": FLOOD}, {}]})
    status = page("status")
    assert (status["posts_matched"], status["sources_state"]) == (301, "live")
    assert [(one["kind"], one["records"], one["rejected"]) for one in status["sources"]] == [
        ("http", 1, 0),
        ("http", 301, 1),
    ]

    # SQLite can write nothing without its journal.
    journal = tmp_path / "state/state.sqlite-journal"
    journal.unlink()
    journal.mkdir()
    status, _, answer = page.call("api/posts", {"posts": [{"id": "lost", "text": FLOOD}]})
    assert (status, json.loads(answer)["error"][:20]) == (503, "Cannot use the state")
    assert (service.process.wait(30), "Traceback" in service.output()) == (1, False)
