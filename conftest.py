"""Rules for the whole suite, and the fixtures that give any test a real Kafka and Redis."""

import os

import pytest

pytest_plugins = ["tests.services.fixtures"]


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """The slow files go first, so that the workers finish together."""
    slow = {item.path for item in items if "kafka" in item.fixturenames or item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def _forbid_skip(report: pytest.TestReport | pytest.CollectReport) -> None:
    """Continuous integration sets NEWSECHO_NO_SKIPS, so that a missing program cannot pass unnoticed."""
    if report.skipped and os.environ.get("NEWSECHO_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which NEWSECHO_NO_SKIPS forbids: {report.longrepr}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> object:
    report = yield
    _forbid_skip(report)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report() -> object:
    report = yield
    _forbid_skip(report)
    return report
