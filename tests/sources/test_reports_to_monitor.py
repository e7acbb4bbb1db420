import signal

from newsecho_services.drivers.kafka import source_reports
from newsecho_services.drivers.kafka.source_reports import SourceReports
from tests.monitor.web.client import page_of
from tests.services.deployment import wait_for
from tests.sources.servers import FeedServer, Page


def test_the_monitor_knows_of_a_failing_a_dead_a_replaced_and_a_stopped_ingest(deployment, tmp_path, monkeypatch):
    monkeypatch.setattr(source_reports, "_OVERDUE_SECONDS", 2.5)
    monitor, reports = deployment.start("serve", "monitor"), SourceReports()

    def until(state):
        wait_for(lambda: [source.state for source in reports.statuses()] == [state], state)

    with FeedServer({"/feed": Page(status=503)}) as server, reports.following(deployment.cluster):
        ingest = deployment.start("ingest", "--feeds", f"{server.url}/feed", "--state-dir", tmp_path / "ingest")
        page = page_of(monitor)
        status = wait_for(lambda: (status := page("status"))["sources_state"] == "down" and status, "the report")
        assert status["waiting_for"] == ["news"]
        assert status["sources"][0]["failing"][0]["message"] == "the server answered HTTP 503"
        ingest.stop(signal.SIGKILL)
        until("stalled")
        ingest = deployment.start(*ingest.arguments)
        until("failing")
        assert ingest.stop() == 0
        until("ended")
    # A monitor that starts later learns the same from the topic.
    reports = SourceReports()
    with reports.following(deployment.cluster):
        until("ended")
