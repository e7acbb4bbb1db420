"""A rule and a watch as the API takes them. Neither has a place for an address or a secret."""

from dataclasses import fields
from datetime import timedelta
from typing import Annotated, Any, Self

import msgspec

from newsecho.core.durations import duration_text, parse_duration
from newsecho.core.errors import InputError
from newsecho.monitor.rules import LIST_COMMA, Rule, RuleKind
from newsecho.monitor.watching.subject import Subject

_LONGEST_NAME = 80
# Each phrase is a search of every post that may be about it, so their number and length are bounded.
_Texts = Annotated[tuple[Annotated[str, msgspec.Meta(max_length=100)], ...], msgspec.Meta(max_length=50)]
_Name = Annotated[str, msgspec.Meta(max_length=_LONGEST_NAME)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=1_000_000)]
_Duration = Annotated[str, msgspec.Meta(max_length=20, description="A number and s, m, h, d or w, such as 15m.")]
_DURATIONS = [field.name for field in fields(Rule) if field.type is timedelta]
# A shorter span would cut the history into so many cells that a preview could hold up the monitor.
_SHORTEST_SPAN = timedelta(minutes=1)


class RuleForm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An alert rule, with the settings that a rules file has. The store keeps it in this form."""

    name: _Name = ""
    kind: RuleKind = Rule.kind
    min_authors: _Count = Rule.min_authors
    min_posts: _Count = Rule.min_posts
    within: _Duration = duration_text(Rule.within)
    spike: Annotated[float, msgspec.Meta(ge=0, le=1_000_000)] = Rule.spike
    baseline: _Duration = duration_text(Rule.baseline)
    cooldown: _Duration = duration_text(Rule.cooldown)
    outlets: _Texts = ()
    words: _Texts = ()
    without_words: _Texts = ()
    watches: _Texts = ()
    paused: bool = False

    @classmethod
    def of(cls, rule: Rule) -> Self:
        """The form that gives this rule."""
        settings: dict[str, Any] = {field.name: getattr(rule, field.name) for field in fields(Rule)}
        settings.update({name: duration_text(settings[name]) for name in _DURATIONS})
        return cls(**settings)

    def rule(self) -> Rule:
        """Raises InputError, which names the setting, if it is no rule."""
        settings: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Rule)}
        for name in _DURATIONS:
            try:
                settings[name] = parse_duration(settings[name])
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        if settings["within"] < _SHORTEST_SPAN:
            raise InputError(f"within must be {duration_text(_SHORTEST_SPAN)} or longer")
        _refuse_commas(self.outlets, self.words, self.without_words)
        return Rule(**settings)


class WatchForm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A subject: a sentence, or words of which a post must have one, all, and none."""

    name: _Name = ""
    sentence: Annotated[str, msgspec.Meta(max_length=300)] = ""
    words: _Texts = ()
    all_words: _Texts = ()
    without_words: _Texts = ()

    def subject(self) -> Subject:
        """Raises InputError if an item of a list is itself a list."""
        _refuse_commas(self.words, self.all_words, self.without_words)
        return Subject(self.sentence.strip(), self.words, self.all_words, self.without_words)

    def title(self) -> str:
        """Its name, or else the start of its subject."""
        words = " + ".join(filter(None, (", ".join(self.words), *self.all_words)))
        return " ".join((self.name.strip() or self.sentence.strip() or words).split())[:_LONGEST_NAME]


def _refuse_commas(*lists: tuple[str, ...]) -> None:
    for text in (text for texts in lists for text in texts if LIST_COMMA.search(text)):
        raise InputError(f"{text!r} has a comma: give each word or phrase as an item of its own")
