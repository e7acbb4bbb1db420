"""Reading alert rules from TOML."""

import difflib
import tomllib
from dataclasses import fields
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from newsecho.core.durations import parse_duration
from newsecho.core.errors import InputError
from newsecho.monitor.rules import LIST_COMMA, MOST_RULES, Rule

_MOST_BYTES = 1 << 20
_KINDS = {field.name: field.type for field in fields(Rule)}


def read_rules(path: Path) -> list[Rule]:
    """The file's `[[rule]]` tables. They replace the default rule, and `rule = []` turns alerts off."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: a rules file may have at most {_MOST_BYTES:,} bytes.")
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}.") from None
    tables = document.get("rule")
    if set(document) != {"rule"} or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise InputError(f"{path}: each rule starts with a line [[rule]], and the file holds nothing else.")
    if len(tables) > MOST_RULES:
        raise InputError(f"{path}: {len(tables):,} rules are more than the {MOST_RULES} allowed.")
    rules: dict[str, Rule] = {}
    for number, table in enumerate(tables, 1):
        try:
            settings = {"name": f"rule-{number}", **table}
            rule = Rule(**{key: _value(key, value) for key, value in settings.items()})
            if rules.setdefault(rule.name, rule) is not rule:
                raise InputError(f"the name {rule.name!r} is taken by an earlier rule")
        except InputError as error:
            raise InputError(f"{path}: rule {number}: {error}.") from None
    return list(rules.values())


def _value(key: str, value: object) -> Any:
    if key not in _KINDS:
        nearest = difflib.get_close_matches(key.lower(), _KINDS, 1)
        raise InputError(f"{key!r} is not a setting; try {', '.join(nearest or _KINDS)}")
    try:
        if _KINDS[key] is timedelta:
            return parse_duration(str(value))
        return _texts(value) if _KINDS[key] == tuple[str, ...] else msgspec.convert(value, _KINDS[key])
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{key}: {str(error).rstrip('.')}") from None


def _texts(value: object) -> tuple[str, ...]:
    texts = msgspec.convert([value] if isinstance(value, str) else value, tuple[str, ...])
    if any(map(LIST_COMMA.search, texts)):
        raise InputError('write each in its own quotes, as in ["flood", "fire"], with no comma inside')
    return texts
