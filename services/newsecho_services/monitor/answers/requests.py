"""What can be asked. The fields are the API's parameters, but `start` and `end` are spelled `from` and `to` there."""

from typing import Annotated, Literal

import msgspec

from newsecho.core.errors import NewsechoError
from newsecho.monitor.mention import Via
from newsecho.monitor.people import PeopleOrder

PostOrder = Literal["top", "latest", "earliest", "doubtful", "popular", "wrong"]
_Limit = Annotated[int, msgspec.Meta(ge=1, le=200)]
_Number = Annotated[int, msgspec.Meta(ge=0, le=1 << 53)]
_Search = Annotated[str, msgspec.Meta(max_length=500)]
_Show = Literal["all", "ours", "silent", "missed"]

MOST_COMPARED = 5
# Exports give every row, so they refuse these.
PAGING = ("limit", "offset", "ids", "as_of")


class NotFoundError(NewsechoError):
    """What was asked for has expired or never was."""


class PeriodQuery(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename={"start": "from", "end": "to"}):
    """A period: `last`, such as 7d, or either end as an ISO date or time. With none, that of the kept posts."""

    last: str = ""
    start: str = ""
    end: str = ""


class StoriesQuery(PeriodQuery, frozen=True):
    """A page of the stories."""

    order: Literal["now", "total"] = "now"
    search: _Search = ""
    show: _Show = "all"
    outlet: str = ""
    limit: _Limit = 40
    offset: _Number = 0


class StoryQuery(PeriodQuery, frozen=True):
    """A story, or one article or outlet in it."""

    article: str = ""
    outlet: str = ""


class PostsQuery(StoryQuery, frozen=True):
    """A page of a story's posts."""

    author: str = ""
    via: Via | None = None
    order: PostOrder = "top"
    limit: _Limit = 20
    offset: _Number = 0
    # Match ids with commas between: those posts, if they are still there.
    ids: str = ""
    # From an earlier answer: the posts counted since then are left out.
    as_of: _Number | None = None


class PostsExport(PostsQuery, frozen=True):
    """The posts of one story, or of the stories that `search`, `show` and `outlet` choose."""

    story: str = ""
    search: _Search = ""
    show: _Show = "all"
    order: PostOrder = "earliest"


class PeopleQuery(StoryQuery, frozen=True):
    """A page of a story's authors."""

    order: PeopleOrder = "drew"
    limit: _Limit = 10
    offset: _Number = 0


class PeopleExport(PeopleQuery, frozen=True):
    """All of a story's authors."""

    story: str = ""


class OutletsQuery(PeriodQuery, frozen=True):
    """A page of the outlets."""

    order: Literal["posts", "links", "change", "first", "name"] = "posts"
    search: _Search = ""
    limit: _Limit = 50
    offset: _Number = 0


class CompareQuery(PeriodQuery, frozen=True):
    """Stories by id and outlets by name, up to five in all."""

    story: tuple[str, ...] = ()
    outlet: tuple[str, ...] = ()


class AlertsQuery(PeriodQuery, frozen=True):
    """A page of the alerts. With no period, of all that are stored."""

    story: str = ""
    watch: str = ""
    limit: _Limit = 50
    offset: _Number = 0


class TopicsQuery(PeriodQuery, frozen=True):
    """A page of the topics: those with no article, those that have joined a story, or both."""

    show: Literal["all", "open", "joined"] = "all"
    order: Literal["latest", "authors"] = "latest"
    limit: _Limit = 20
    offset: _Number = 0


class TopicQuery(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A topic, with a page of its posts."""

    limit: _Limit = 20
    offset: _Number = 0


class WatchPostsQuery(PeriodQuery, frozen=True):
    """A page of a watch's posts."""

    author: str = ""
    order: Literal["latest", "earliest", "top", "popular"] = "latest"
    limit: _Limit = 20
    offset: _Number = 0


class WatchPeopleQuery(PeriodQuery, frozen=True):
    """A page of a watch's authors."""

    order: PeopleOrder = "drew"
    limit: _Limit = 10
    offset: _Number = 0
