"""What a file cannot say about itself."""

from collections import OrderedDict
from datetime import UTC, tzinfo
from typing import Literal

import msgspec

from newsecho.formats.x_edits import EditChains

DateOrder = Literal["dmy", "mdy"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How to read a file of posts or news. The defaults suit most."""

    # From a record's field to the column or JSON key that holds it, where that name is unusual.
    columns: dict[str, str] = {}
    # How to read 02/01/2027. With None, the file's other dates must settle it.
    date_order: DateOrder | None = None
    # The zone of times that name none.
    zone: tzinfo = UTC
    # With None, UTF-8 or what a byte-order mark says.
    encoding: str | None = None
    # Files that are read with the same one share it, so that one file can delete a post that another has edited.
    x_edits: EditChains = msgspec.field(default_factory=EditChains)
    # Likewise, so that a Mastodon reply or deletion finds a status of an earlier file by its server's own id.
    mastodon_uris: OrderedDict[str, str] = msgspec.field(default_factory=OrderedDict)
