import inspect
import re
from pathlib import Path

import click
import pytest

import newsecho
from docs.write_reference import PAGE, reference
from newsecho_services.cli.main import newsecho as command_line

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mentions.csv").write_text("id,remark,date\n1,Port Alder is flooded by the Wend,02/03/2026\n")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert names["match"].via == "text"
    assert list(names["matches"]["reason"]) == ["matched", "too_few_words"]
    assert list(names["counts"]["posts"]) == list(names["timeline"]["posts"]) == [1]
    assert [post.created_at.month for post in names["mentions"]] == [3]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text("utf-8")))
    assert linked == {page.name for page in PAGES[1:]}


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run `make reference`."


def test_the_reference_describes_every_parameter_of_the_matcher():
    entries = {entry.split("\n")[0]: entry for entry in re.split(r"\n#+ ", reference())}
    assert set(newsecho.__all__) <= set(entries)
    for name, method in inspect.getmembers(newsecho.Matcher, inspect.isfunction):
        if not name.startswith("_"):
            for parameter in list(inspect.signature(method).parameters)[1:]:
                assert f"- `{parameter}`: " in entries[f"Matcher.{name}"]


def options_of(command):
    context = click.Context(command)
    return {name for one in command.get_params(context) for name in (*one.opts, *one.secondary_opts)}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_commands_shown_have_the_options_shown(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for line in re.findall(r"(?:^|[`/]|[$|] )newsecho ([a-z][^`#|>\n]*)", "\n".join(code_in(text)), re.MULTILINE):
        command, words = command_line, line.split()
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        assert {word for word in words if word.startswith("--")} <= options_of(command), line


def code_in(text):
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL)
    return [*blocks, *re.findall(r"`newsecho [^`]*`", text)]
