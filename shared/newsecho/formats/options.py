"""What a file cannot say about itself."""

from collections import OrderedDict
from datetime import UTC, tzinfo
from typing import Literal

import msgspec

from newsecho.formats.x_edits import EditChains

DateOrder = Literal["dmy", "mdy"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How to read a file or a data frame of posts or news. The defaults suit most.

    Attributes:
        columns: From a record's field to the column or JSON key that holds it, where that name is unusual, as in
            `{"text": "remark"}`.
        date_order: How to read 02/01/2027: "dmy" or "mdy". With None, the other dates must settle it.
        zone: The zone of times that name none.
        encoding: A text file's encoding. With None, UTF-8 or what a byte-order mark says.
        x_edits: Filled in by reading. Files that are read with the same options share it, so that one file can
            delete a post that another has edited.
        mastodon_uris: Likewise, so that a Mastodon reply or deletion finds a status of an earlier file.
    """

    columns: dict[str, str] = {}
    date_order: DateOrder | None = None
    zone: tzinfo = UTC
    encoding: str | None = None
    x_edits: EditChains = msgspec.field(default_factory=EditChains)
    mastodon_uris: OrderedDict[str, str] = msgspec.field(default_factory=OrderedDict)
