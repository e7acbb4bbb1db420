"""The stages' batches as messages: MessagePack, with headers that say what made them."""

import dataclasses
import hashlib
import math
from typing import Any, TypeVar

import msgspec
import numpy as np
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.batches.kinds import Reason
from newsecho.core.arrays import Bytes
from newsecho.core.errors import ModelError
from newsecho.core.events import Closing, Deletion, event_of
from newsecho.core.records import Match, Post
from newsecho.lexicon.bridges import Bridges
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of
from newsecho_services.infra.kafka.topics import VERSION_HEADER

_Batch = TypeVar("_Batch")

# Of the batches, the changes and the ledger's facts. What users write and read has a version of its own.
_VERSION = b"2"
INTERNAL_HEADERS = {VERSION_HEADER: _VERSION}
# JSON: what the writer's results depend on, which its reader must share.
SETUP_HEADER = "newsecho-setup"
# When the batch's first post reached the raw topic, in milliseconds since 1970.
ARRIVED_HEADER = "newsecho-arrived"
# From `prefilter` on: the batch met the articles before this offset of the news topic.
NEWS_HEADER = "newsecho-news"


def _from_array(array: Any) -> object:
    if isinstance(array, np.generic):
        return array.item()
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, encoded: Any) -> object:
    dtype, shape, data = encoded
    # A copy is aligned and writable, as the arrays that the kernels were compiled for are.
    return np.frombuffer(data, dtype).reshape(shape).copy()


encode_batch = msgspec.msgpack.Encoder(enc_hook=_from_array).encode


class _Posts(msgspec.Struct):
    """What every batch of format 1 has."""

    posts: list[Post]


class _Decisions(_Posts):
    reasons: Bytes
    matches: dict[int, list[Match]]


def is_version_1(message: ConsumerRecord) -> bool:
    """Whether an internal message has the older of the two formats that can be read. Raises ModelError for others."""
    version = dict(message.headers).get(VERSION_HEADER) or _VERSION
    if version not in (b"1", _VERSION):
        raise ModelError(
            f"{_place(message)} has format {version[:20].decode(errors='replace')}, but this newsecho reads "
            f"up to format {_VERSION.decode()}. Run one version in every stage. Nothing was skipped."
        )
    return version == b"1"


def decode_batch(message: ConsumerRecord, kind: type[_Batch]) -> _Batch | list[Post]:
    """A batch of that kind. One of format 1 gives its posts, to go through the stages from the first.

    Raises ValueError if the message is damaged, and ModelError if it is of an unknown format.
    """
    return _decode(message, _Posts).posts if is_version_1(message) else _decode(message, kind)


def decode_changes(message: ConsumerRecord) -> list[Change]:
    """A message of `decisions`. Raises as `decode_batch` does."""
    if not is_version_1(message):
        return _decode(message, list[Change])
    old, changes = _decode(message, _Decisions), list[Change]()
    tokenized = Tokenize().run(old.posts)
    for place, (post, keys) in enumerate(
        zip(old.posts, tokenized.term_keys(map(term_of, tokenized.words)), strict=True)
    ):
        match event_of(post), Reason(old.reasons[place]):
            case Deletion(post_id, at), _:
                changes.append(Deleted(post_id, at))
            case Closing(author, at, _), _:
                changes.append(Closed(author, math.inf if at is None else at))
            # Format 1 did not tell edits from repeats. Its ledger has already marked the posts to ignore.
            case _, Reason.MATCHED:
                changes.append(Matched(post, old.matches[place], True, keys))
            case _, reason if reason not in (Reason.DELETED, Reason.TOO_OLD):
                changes.append(Unmatched(post, reason, True, keys))
    return changes


def _decode(message: ConsumerRecord, kind: type[_Batch]) -> _Batch:
    return msgspec.msgpack.decode(message.value or b"", type=kind, dec_hook=_to_array)


def describe_vectors(setup: Setup) -> dict[str, str]:
    """Everything that decides a word's vector, by the name of its option."""
    return {"model": setup.model.fingerprint, **(setup.bridges or Bridges()).describe()}


def describe_setup(setup: Setup) -> dict[str, str]:
    """Everything that decides a match, by the name of its option."""
    settings = {name.replace("_", "-"): str(value) for name, value in dataclasses.asdict(setup.settings).items()}
    calibration = hashlib.sha256(msgspec.json.encode(setup.calibration)).hexdigest()[:16]
    return describe_vectors(setup) | settings | {"calibration": calibration}


def check_setup(message: ConsumerRecord, own: dict[str, str]) -> None:
    """Refuse a batch made under another model or other settings. It is not bad, so it is left for a stage that fits."""
    theirs = msgspec.json.decode(dict(message.headers).get(SETUP_HEADER) or b"{}", type=dict[str, str])
    for name, value in theirs.items():
        if own.get(name) != value:
            raise ModelError(
                f"Refusing {_place(message)}: it was made with a different {name}, {value}, and this stage has "
                f"{own.get(name)}. Give every stage the same --{name}. Nothing was skipped."
            )


def _place(message: ConsumerRecord) -> str:
    return f"{message.topic}/{message.partition}@{message.offset}"
