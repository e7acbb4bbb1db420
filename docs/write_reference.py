"""Writes reference.md from the signatures and docstrings of what `newsecho` exports. Run `make reference`."""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import newsecho

PAGE = Path(__file__).with_name("reference.md")
_OPENING = """# Python reference

Every name that `newsecho` exports. [Python](python.md) shows how to use them. `make reference` writes this page from
the docstrings, so change those."""
_WIDTH = 110


def reference() -> str:
    """The whole page."""
    contents = ", ".join(f"[`{name}`](#{name.lower()})" for name in newsecho.__all__)
    # The source, unlike `inspect.signature`, spells types the same in every version of Python.
    nodes = (ast.parse(inspect.getsource(getattr(newsecho, name))).body[0] for name in newsecho.__all__)
    return "\n\n".join([_OPENING, contents, *(part for node in nodes for part in _entry(node))]) + "\n"


def _entry(node: ast.ClassDef | ast.FunctionDef, owner: str = "") -> Iterator[str]:
    yield f"### {owner}.{node.name}" if owner else f"## {node.name}"
    yield f"```python\n{_signature(node)}\n```"
    yield from _prose(ast.get_docstring(node) or "")
    if isinstance(node, ast.ClassDef):
        for method in _methods(node).values():
            if not method.name.startswith("_"):
                yield from _entry(method, node.name)


def _methods(node: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {one.name: one for one in node.body if isinstance(one, ast.FunctionDef)}


def _signature(node: ast.ClassDef | ast.FunctionDef) -> str:
    if isinstance(node, ast.FunctionDef):
        result = ast.unparse(node.returns)
        if "property" in map(ast.unparse, node.decorator_list):
            return f"{node.name}: {result}"
        return f"{_call(node.name, _parameters(node))} -> {result}"
    if constructor := _methods(node).get("__init__"):
        return _call(node.name, _parameters(constructor))
    if fields := [ast.unparse(one) for one in node.body if isinstance(one, ast.AnnAssign)]:
        by_keyword = "kw_only=True" in map(ast.unparse, node.keywords)
        return _call(node.name, ["*", *fields] if by_keyword else fields)
    return f"class {node.name}({', '.join(map(ast.unparse, node.bases))})"


def _parameters(function: ast.FunctionDef) -> list[str]:
    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults + given.kw_defaults
    spelled = [
        ast.unparse(parameter) + (f" = {ast.unparse(default)}" if default else "")
        for parameter, default in zip(given.args + given.kwonlyargs, defaults, strict=True)
    ]
    if given.kwonlyargs:
        spelled.insert(len(given.args), "*")
    return [one for one in spelled if one not in ("self", "cls")]


def _call(name: str, parameters: list[str]) -> str:
    line = f"{name}({', '.join(parameters)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{name}(", *(f"    {one}," for one in parameters), ")"])


def _prose(docstring: str) -> Iterator[str]:
    """Its paragraphs, with a section such as `Args:` made a list."""
    for paragraph in docstring.split("\n\n"):
        if section := re.fullmatch(r"(Args|Attributes|Returns|Yields|Raises):\n(.*)", paragraph, re.DOTALL):
            items = re.sub(r"^    (\w+): ", r"- `\1`: ", section[2], flags=re.MULTILINE)
            yield f"**{section[1]}**"
            yield re.sub(r"^    ", "", items, flags=re.MULTILINE)
        else:
            yield paragraph


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
