import json

import pytest
from click.testing import CliRunner

from newsecho_services.cli.main import newsecho


def run(*arguments):
    return CliRunner().invoke(newsecho, ["read", *map(str, arguments)])


def test_options_say_what_the_file_cannot(tmp_path):
    (path := tmp_path / "export.csv").write_bytes("Ref;Fala;Data\n1;São Paulo;02/01/2027 09:30\n".encode("cp1252"))
    options = "--post-column id=Ref --post-column text=Fala --date-order dmy --timezone America/Sao_Paulo"
    result = run("--posts", path, *options.split(), "--encoding", "cp1252")
    assert result.exit_code == 0
    assert json.loads(result.stdout) == {"id": "1", "text": "São Paulo", "created_at": "2027-01-02T12:30:00Z"}


def test_a_bad_record_is_named_and_the_status_is_1_after_all_files(tmp_path):
    (first := tmp_path / "a.csv").write_text("id,title\n1.2E+18,Lost\n2,Kept\n")
    (second := tmp_path / "b.jsonl").write_text('{"id": 3, "title": "Also"}')
    result = run("--news", first, second)
    assert result.exit_code == 1
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ["2", "3"]
    assert f"{first}:2: the id 1.2E+18 was rounded" in result.stderr


@pytest.mark.parametrize("options", ["--timezone Mars", "--encoding zip", "--post-column title=T", "--news -"])
def test_wrong_usage_is_status_2(options):
    assert run("--posts", __file__, *options.split()).exit_code == 2
