import pytest
from click.testing import CliRunner

from newsecho_services.cli.main import newsecho


@pytest.fixture
def cli(model, monkeypatch):
    # Tables fit the terminal, which differs between a run of one process and a run of several.
    monkeypatch.setenv("COLUMNS", "120")

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(newsecho, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == status, result.stderr
        return result

    return run
