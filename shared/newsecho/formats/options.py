"""What a file cannot say about itself."""

from collections import OrderedDict
from datetime import UTC, tzinfo
from typing import Literal, get_args

import msgspec

from newsecho.core.errors import InputError
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES
from newsecho.formats.x_edits import EditChains

DateOrder = Literal["dmy", "mdy"]


class EarlierPosts(msgspec.Struct):
    """What the posts read so far tell of the ids that later ones may use."""

    x_edits: EditChains = msgspec.field(default_factory=EditChains)
    mastodon_uris: OrderedDict[str, str] = msgspec.field(default_factory=OrderedDict)


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """How to read a file or a data frame of posts or news. The defaults suit most.

    Read related files with one and the same object. A deletion on X, or a reply on Mastodon, then finds its post in
    an earlier file.

    Attributes:
        columns: From a record's field to the column or JSON key that holds it, where that name is unusual, as in
            `{"text": "remark"}`.
        date_order: How to read 02/01/2027: "dmy" or "mdy". With None, the other dates must settle it.
        zone: The zone of times that name none.
        encoding: A text file's encoding. With None, UTF-8 or what a byte-order mark says.

    Raises:
        InputError: For a wrong option.
    """

    columns: dict[str, str] = {}
    date_order: DateOrder | None = None
    zone: tzinfo = UTC
    encoding: str | None = None

    def __post_init__(self) -> None:
        for field, name in self.columns.items():
            if field not in POST_NAMES and field not in ARTICLE_NAMES:
                raise InputError(
                    f"columns: {field!r} is no field of a post or an article. The field comes first, and then its "
                    "column, as in {'text': 'remark'}."
                )
            if not isinstance(name, str):
                raise InputError(f"columns: give the column's name as a string, as in {{{field!r}: {str(name)!r}}}.")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(f"date_order must be 'dmy', 'mdy' or None, not {self.date_order!r}.")
        if not isinstance(self.zone, tzinfo):
            raise InputError(f"zone must be a tzinfo, such as ZoneInfo('America/Sao_Paulo'), not {self.zone!r}.")


def earlier_posts(options: ReadOptions) -> EarlierPosts:
    """That of all the files read with this object. It is no field, so it is never printed or compared."""
    earlier: EarlierPosts = vars(options).setdefault("_earlier_posts", EarlierPosts())
    return earlier
