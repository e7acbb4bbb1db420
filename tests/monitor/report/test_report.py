import re
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import lxml.html
import pytest
from click.testing import CliRunner

from newsecho_services.cli.main import newsecho
from newsecho_services.monitor.report import wording
from newsecho_services.monitor.report.charts import chart_of
from tests.monitor.made_up import open_monitor, said, upsert
from tests.monitor.mailbox import USER, mailbox
from tests.monitor.receiver import Receiver
from tests.monitor.report.fortnight import FIRST_DAY, LAST_DAY, OURS, POST_TEXT, TITLES, WEEK, fill
from tests.monitor.web.served import served

SECOND_WEEK = ("--since", FIRST_DAY, "--until", LAST_DAY)
MARKUP = '</title></style><script>window.ran=1</script><img src=x> "&amp;'


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    """A folder whose monitor is still open, and the rows of its posts."""
    folder = tmp_path_factory.mktemp("state")
    with open_monitor(folder, history=None, ours=[OURS]) as monitor:
        yield folder, fill(monitor)


def report(folder, *arguments, status=0):
    result = CliRunner().invoke(newsecho, ["report", "--state", str(folder), *map(str, arguments)])
    assert result.exit_code == status, result.output or result.exception
    return result


def table(html, section):
    rows = lxml.html.fromstring(html).xpath(f"(//*[@id='{section}']//table)[1]//tr[td]")
    return [
        [" ".join((cell.find_class("headline") or [cell])[0].text_content().split()) for cell in row] for row in rows
    ]


def lead(html):
    return lxml.html.fromstring(html).find_class("lead")[0].text


def test_the_figures_equal_a_recount_and_the_running_monitors_state_is_untouched(state, tmp_path):
    folder, rows = state
    files = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    report(folder, *SECOND_WEEK, "--out", tmp_path / "report.html")
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == files
    html = (tmp_path / "report.html").read_text("utf-8")
    week, before = [row for row in rows if row.minutes >= WEEK], [row for row in rows if row.minutes < WEEK]

    def recount(**wanted):
        own = [row for row in week if wanted.items() <= row._asdict().items()]
        return [str(len(own)), str(len({row.author for row in own})), str(sum(row.via == "link" for row in own))]

    stories, outlets = Counter(row.title for row in week), Counter(row.outlet for row in week)
    assert [[row[1], *row[3:]] for row in table(html, "stories")] == [[one, *recount(title=one)] for one in TITLES[:10]]
    assert {row[1]: [row[2], row[3], row[6], row[5]] for row in table(html, "outlets")} == {
        outlet: [f"{posts / len(week):.0%}", *recount(outlet=outlet)] for outlet, posts in outlets.items()
    }
    ours = {row.title for row in week if row.outlet == OURS}
    assert [row[:3] for row in table(html, "ours")] == [
        [title, str(stories[title]), recount(title=title, outlet=OURS)[0]] for title in TITLES if title in ours
    ]
    assert [row[0] for row in table(html, "missed")] == [title for title in TITLES[:10] if title not in ours][:5]
    assert {row[0] for row in table(html, "silent")} == set(TITLES[10:])
    assert lead(html).startswith(f"10 stories drew {len(week)} posts, up {len(week) / len(before) - 1:.0%} on the")
    assert sum(map(int, re.findall(r": (\d+) posts?</title>", html))) == len(week)
    assert "<h1>12 to 18 May 2026</h1>" in html
    assert POST_TEXT not in html


def test_the_route_gives_the_commands_file_and_follows_marks_and_settings(tmp_path):
    with open_monitor(tmp_path, history=None) as monitor:
        rows = fill(monitor, 20)
    query = "from=2026-05-12T03:00:00Z&to=2026-05-19T03:00:00Z&timezone=America/Sao_Paulo"
    with served(tmp_path, history=None) as page:
        page("settings", {"ours": [OURS]})
        first = next(row for row in rows if row.title == TITLES[0])
        page("marks", {"post_id": "story-1-0-0", "article_id": f"story-1-0 {first.outlet}", "right": False})
        status, headers, html = page.call(f"api/report?{query}")
        assert (status, headers["Content-Disposition"]) == (
            200,
            'attachment; filename="newsecho-report-2026-05-18.html"',
        )
        assert (
            html
            == report(tmp_path, "--since", "7d", "--until", LAST_DAY, "--timezone", "America/Sao_Paulo").stdout_bytes
        )
        assert table(html, "stories")[0][3] == str(sum(row.title == TITLES[0] for row in rows) - 1)
        assert f"Audience report · {OURS}" in html.decode()
        assert [page.call(f"api/report?{bad}")[0] for bad in ("timezone=Mars", "last=soon", "since=7d")] == [400] * 3


def test_others_words_stay_text_and_nothing_is_loaded(tmp_path):
    with open_monitor(tmp_path, history=None, ours=["Ours <b>"]) as monitor:
        monitor.apply([upsert("story", title=MARKUP, source=MARKUP, url="javascript:ran=1", extra={MARKUP: MARKUP})])
        monitor.count([said(f"p{n}", n, handle=MARKUP, permalink='https://a.example/"><script>') for n in range(10)])
        monitor.save()
    html = report(tmp_path).stdout
    tree = lxml.html.fromstring(html)
    assert tree.xpath("//script | //img | //*[@src] | //b[not(text())]") == []
    assert set(tree.xpath("//@href")) == {"data:,", "https://a.example/%22%3E%3Cscript%3E"}
    assert table(html, "stories")[0][1] == table(html, "alerts")[0][1] == MARKUP
    assert lead(html).endswith("No article from Ours <b> was found.")


@pytest.mark.parametrize(
    ("minutes", "arguments", "heading", "opening"),
    [
        ([], (), "Nothing counted yet", "No post was matched"),
        ([None], (), "Posts with no dates", "1 story drew 1 post."),
        ([5], ("--since", "1h"), "5 May 2026, 00:00 to 5 May 2026, 01:00", "1 story drew 1 post."),
        ([5], ("--since", "60w"), "11 March 2025, 01:00 to 5 May 2026, 01:00", "1 story drew 1 post."),
        ([5], ("--since", "1d", "--until", "2025-01-01"), "Wednesday 1 January 2025", "No post was matched"),
        ([5], ("--since", "1d", "--until", "2030-01-01"), "Tuesday 1 January 2030", "No post was matched"),
    ],
)
def test_a_state_with_little_in_it(tmp_path, minutes, arguments, heading, opening):
    with open_monitor(tmp_path, history=None, ours=[OURS]) as monitor:
        monitor.apply([upsert("story", source=OURS)])
        monitor.count([said("post", one) for one in minutes])
        monitor.save()
    html = report(tmp_path, *arguments).stdout
    assert (lxml.html.fromstring(html).findtext(".//h1"), lead(html)[: len(opening)]) == (heading, opening)


def test_it_is_sent_by_mail_and_webhook_and_a_failure_is_an_error(state):
    with mailbox() as box, Receiver() as hook, Receiver(404) as refusing:
        mail = ("--mail", "editor@gazette.example", "--smtp", box.url, "--mail-from", USER)
        result = report(state[0], *SECOND_WEEK, "--webhook", refusing.url, "--webhook", hook.url, *mail, status=1)
    [(key, record)], [message] = hook.accepted, box.mails
    assert "HTTP 404" in result.stderr
    assert (key, record["from"], record["to"]) == (record["id"], "2026-05-12T00:00:00Z", "2026-05-19T00:00:00Z")
    assert message["Subject"] == record["title"] == f"Audience report for {OURS}: 12 to 18 May 2026"
    assert record["summary"][0] in message.get_body().get_content()
    [attached] = message.iter_attachments()
    assert attached.get_content().splitlines() == record["html"].splitlines()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("--since", "90m"), 2, "whole hours"),
        (("--since", "none"), 2, "whole hours"),
        (("--since", "2026-06-01", "--until", "2026-05-01"), 2, "before"),
        (("--timezone", "Mars"), 2, "is not a zone"),
    ],
)
def test_wrong_options(state, arguments, status, cause):
    assert cause in report(state[0], *arguments, status=status).stderr


def test_the_state_is_not_replaced_and_a_folder_with_none_is_refused(state, tmp_path):
    assert "could replace" in report(state[0], "--out", state[0] / "state.sqlite", status=2).stderr
    assert str(tmp_path) in report(tmp_path, status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_charts_ticks_are_local_midnights_when_the_clocks_change():
    start = datetime(2026, 3, 28, tzinfo=UTC)
    chart = chart_of(start, 3600, [[0, 7, *[0] * 118]], 120, 80)
    assert chart.time_ticks(ZoneInfo("Europe/London"))[:3] == [(0, "Sat 28"), (24, "Sun 29"), (47, "Mon 30")]
    assert chart.levels() == [(80, 0), (60, 2), (40, 4), (20, 6), (0, 8)]
    assert [(bar.y, bar.height) for bar in chart.bars([0, 7])] == [(10, 70)]


def test_figures_in_words():
    assert list(map(wording.ordinal, (1, 2, 11, 23, 112))) == ["1st", "2nd", "11th", "23rd", "112th"]
    assert list(map(wording.percent, (0, 0.001, 0.999, 1, 12.5))) == ["0%", "<1%", ">99%", "100%", "1,250%"]
    assert list(map(wording.step_name, (300, 3600, 7200, 86400))) == ["5 minutes", "hour", "2 hours", "day"]
