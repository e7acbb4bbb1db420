"""The stages' batches as messages: MessagePack, with headers that say what made them."""

import dataclasses
import hashlib
from typing import Any, TypeVar

import msgspec
import numpy as np
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.core.errors import ModelError
from newsecho.lexicon.bridges import Bridges
from newsecho.stages.setup import Setup
from newsecho_services.infra.kafka.producer import VERSION, VERSION_HEADER

_Batch = TypeVar("_Batch")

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


def decode_batch(message: ConsumerRecord, kind: type[_Batch]) -> _Batch:
    """Raises ValueError if the message is damaged, and ModelError if it is of another version."""
    version = dict(message.headers).get(VERSION_HEADER) or VERSION
    if version != VERSION:
        raise ModelError(
            f"{_place(message)} has format {version[:20].decode(errors='replace')}, but this newsecho reads "
            f"format {VERSION.decode()}. Run one version in every stage. Nothing was skipped."
        )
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
