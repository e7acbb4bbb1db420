"""Telling edits from records that only share an id, in the files of one command."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import compress, count, islice
from operator import attrgetter, is_not, itemgetter, ne
from pathlib import Path
from typing import Any, Generic

from msgspec.structs import replace

from newsecho.core.records import Article, Post
from newsecho.formats.entries import Record
from newsecho.text.subjects import OPENING, opening_of, same_subject, with_own_id
from newsecho_services.infra.console.likeness import Likeness, are_on_one_page, likeness_of
from newsecho_services.infra.console.record_index import RecordIndex

# A network's own id: a URI, a UUID, or a number too long to be a row's, unless a spreadsheet has rounded it.
_NETWORK_ID = re.compile(r"(?:at|https?|tag|urn):.*|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{15,}(?<!000)")
# Within a file, repeats are looked for among the first records and the latest: about this many bytes of them.
_RECENT_BYTES = {Post: 4 << 20, Article: 64 << 20}
_RECORD_OVERHEAD, _SAMPLE_STEP = 300, 32
_FIRST_RECORDS, _LONG_BATCH = 1024, 256
# An id that many files use is compared with its first record and its latest few.
_MOST_COMPARED = 6
# A file with this many unrelated records under another's ids, and fewer repeats than that, is another source.
_ENOUGH_UNRELATED = 3
# With this many more unrelated records than repeats, comparing words could no longer change that.
_SURELY_OTHER_SOURCE = 500

_RENAMED_NOTE = (
    "{kind} with ids that an earlier file gives to other {kind}: {count}. They are kept apart: {given} is now {new}. "
    "If they are edits, join the files into one."
)
_REPLACED_NOTE = (
    "{kind} with the id of a different one in the same file: {count}, such as {given}. Each counts as an edit, and "
    "replaces the earlier one. If they are separate {kind}, give each its own id; a spreadsheet may have rounded them."
)
_NEW_SUBJECT_NOTE = (
    "pages that came again with a new subject: {count}. Each is a new article: {given} is now also {new}."
)
_DELETED_SEVERAL_NOTE = "deletions of an id that several files use: {count}. All are deleted, as {given} and {new} are."
_NOT_DELETED_NOTE = (
    "deletions that seem to be of another source's records: {count}, such as {given}. The earlier file's are not "
    "deleted. If they should be, join the files into one."
)
_TAKEN_FOR_EDIT_NOTE = (
    "posts with the id of a different one in an earlier file: {count}, such as {given}. Each counts as an "
    "edit. If they are separate posts, give each its own id."
)

_id_of, _text_of = attrgetter("id"), attrgetter("text")
_reply_to, _quote_of = attrgetter("reply_to"), attrgetter("quote_of")


# An indexed record that has another's id, after its likeness to that and the number of its file.
_EarlierRecord = tuple[Likeness, int, Record]


class IdCollisions(Generic[Record]):
    """Gives a record a new id if an earlier file has another record under its id, and counts collisions in a file.

    For each file call `start_file`, then `resolve` with each batch, then `report`.
    """

    def __init__(self, kind: type[Record]) -> None:
        self._kind: type[Record] = kind
        self._index: RecordIndex[Record] | None = None
        self._paths: list[str] = []
        self._id_suffix, self._more_follow, self._any_renamed = "", False, False
        # By the id given: the file's first record with it, under the id that it got.
        self._recent: dict[str, Record] = {}
        self._recent_bytes = 0
        # By the id given: the later subjects of a live page in this file.
        self._subjects: dict[str, list[Article]] = {}
        # By earlier file: how many of this file's records repeat or delete one of its records, and how many do not.
        self._repeats: Counter[int] = Counter()
        self._unrelated: Counter[int] = Counter()
        # By message: how many records it is true of, and the ids of the first.
        self._notes: dict[str, tuple[int, str, str]] = {}
        self._reported: set[str] = set()

    def start_file(self, path: str, *, more_follow: bool) -> None:
        """Begin the next file. Unless more follow, its records need not be kept."""
        if more_follow and self._index is None:
            self._index, self._paths = RecordIndex(self._kind), []
        if self._index:
            self._index.start_file()
        # The name is enough to tell a file's ids from the others', unless two folders have files of that name.
        name = Path(path).name
        is_clear = all(other == path or Path(other).name != name for other in self._paths)
        self._id_suffix = (name if is_clear else path).encode(errors="replace").decode()
        self._paths.append(path)
        self._more_follow, self._recent, self._recent_bytes, self._subjects = more_follow, {}, 0, {}
        self._repeats, self._unrelated, self._notes, self._reported = Counter(), Counter(), {}, set()

    def resolve(self, records: list[Record]) -> list[Record]:
        """The batch with the ids that its records are to have. A deletion is repeated for each record it reaches."""
        has_no_recent_id = self._sample_has_no_recent_id(records)
        if has_no_recent_id and (not self._index or self._is_duplicate_batch(records)):
            return records
        ids = list(map(_id_of, records))
        kept: list[Any] = records if self._kind is Post else list(map(opening_of, records))  # type: ignore[arg-type]
        index = self._index if self._index and not self._are_network_ids(ids) else None
        earlier = index.find(ids) if index and len(self._paths) > 1 else {}
        if index and earlier:
            self._repeats += index.take_repeats(earlier, kept)
        repeated = (
            set()
            if has_no_recent_id and not any(earlier.values())
            else self._add_recent(ids, kept, is_not if index else ne)
        )
        # The whole batch is weighed before any of it is settled.
        same_id = {
            place: self._compare_with_earlier(kept[place], offsets)
            for place, offsets in earlier.items()
            if offsets and place not in repeated and not self._is_network_id(ids[place])
        }
        if index and self._more_follow:
            known = repeated.union(earlier)
            index.add(_without(ids, known), _without(kept, known))
        colliding = sorted(repeated.union(same_id))
        new_ids = {place: self._assign_ids(kept[place], same_id.get(place, [])) for place in colliding}
        if index:
            to_index = [
                place for place in colliding if self._needs_indexing(kept[place], new_ids[place][0], same_id.get(place))
            ]
            index.add(
                [ids[place] for place in to_index], [replace(kept[place], id=new_ids[place][0]) for place in to_index]
            )
        self._any_renamed = self._any_renamed or any(new != [ids[place]] for place, new in new_ids.items())
        records = _renamed(records, new_ids)
        return self._with_parents_renamed(records) if self._any_renamed and self._kind is Post else records

    def report(self, tell: Callable[[str], object]) -> None:
        """Tell of each kind of collision in this file, once. No text of a post is quoted."""
        kind = "posts" if self._kind is Post else "articles"
        for message, (total, given, new) in self._notes.items():
            if message not in self._reported:
                self._reported.add(message)
                note = message.format(count=f"{total:,}", kind=kind, given=repr(given[:100]), new=repr(new[:200]))
                tell(f"Note: {self._paths[-1]} has {note}")

    def _with_parents_renamed(self, posts: list[Any]) -> list[Any]:
        assert self._index
        parents = [
            one for one in {*map(_reply_to, posts), *map(_quote_of, posts)} if one and not self._is_network_id(one)
        ]
        found = self._index.find(parents)
        new = {parents[place]: self._id_of_parent(parents[place], offsets) for place, offsets in found.items()}
        return [
            replace(
                post, reply_to=new.get(post.reply_to, post.reply_to), quote_of=new.get(post.quote_of, post.quote_of)
            )
            if post.reply_to in new or post.quote_of in new
            else post
            for post in posts
        ]

    def _id_of_parent(self, given: str, offsets: list[int]) -> str:
        """That of this file's own post, which may be yet to come, or else of an earlier file from the same source."""
        assert self._index
        if given in self._recent:
            return self._recent[given].id
        stored = list(map(self._index.read, offsets[-_MOST_COMPARED:]))
        if stored[-1][0] == len(self._paths) - 1:
            return stored[-1][1].id
        alike = [
            (self._repeats[file], file, one.id) for file, one in stored if self._repeats[file] >= self._unrelated[file]
        ]
        return max(alike)[2] if alike else f"{given}@{self._id_suffix}"

    def _are_network_ids(self, ids: list[str]) -> bool:
        return self._kind is Post and all(map(_NETWORK_ID.fullmatch, filter(None, ids)))

    def _is_network_id(self, record_id: str) -> bool:
        """Feeds reuse even guids that are URLs, so no article's id is beyond doubt."""
        return self._kind is Post and (not record_id or bool(_NETWORK_ID.fullmatch(record_id)))

    def _sample_has_no_recent_id(self, records: list[Record]) -> bool:
        """Far into a long file of posts, a sample of ids is enough to show a numbering that has started again.

        Holding on to every post would slow reading by a tenth.
        """
        is_far = self._kind is Post and len(records) >= _LONG_BATCH and self._recent_bytes > _RECENT_BYTES[Post]
        return is_far and self._recent.keys().isdisjoint(map(_id_of, records[::_SAMPLE_STEP]))

    def _is_duplicate_batch(self, records: list[Record]) -> bool:
        """Overlapping exports share whole batches, which need no comparing one by one."""
        assert self._index
        if len(self._paths) == 1 or self._any_renamed or not (files := self._index.files_repeated(records)):
            return False
        self._repeats += files
        return True

    def _add_recent(self, ids: list[str], records: list[Record], differs: Callable[[Record, Record], bool]) -> set[int]:
        """Put records among the recent ones. Returns the places of those that differ from the one with their id."""
        if self._recent_bytes > _RECENT_BYTES[self._kind]:
            first = islice(self._recent.items(), _FIRST_RECORDS)
            latest = islice(reversed(self._recent.items()), _FIRST_RECORDS)
            self._recent = {key: replace(one, text=one.text[:OPENING]) for key, one in first} | dict(latest)
            self._recent_bytes = 0
        sample, expected = records[::_SAMPLE_STEP], len(self._recent) + len(ids)
        self._recent_bytes += len(ids) * (_RECORD_OVERHEAD + sum(map(len, map(_text_of, sample))) // len(sample))
        firsts = list(map(self._recent.setdefault, ids, records))
        return set(compress(count(), map(differs, firsts, records))) if len(self._recent) < expected else set()

    def _compare_with_earlier(self, record: Record, offsets: list[int]) -> list[_EarlierRecord[Record]]:
        """The indexed records with this one's id. Each counts for or against its file's being of the same source."""
        assert self._index
        if len(offsets) > _MOST_COMPARED and not record.deleted:
            offsets = [offsets[0], *offsets[1 - _MOST_COMPARED :]]
        stored = map(self._index.read, offsets)
        same_id = [
            (likeness_of(other, record, by_words=not self._is_other_source(file)), file, other)
            for file, other in stored
            if not other.deleted
        ]
        for likeness, file, _ in same_id:
            if likeness != Likeness.SIMILAR:
                (self._repeats if likeness == Likeness.SAME else self._unrelated)[file] += 1
        return same_id

    def _is_other_source(self, file: int) -> bool:
        """Whether that file is so plainly of another source that comparing words could change nothing."""
        return self._unrelated[file] > self._repeats[file] + _SURELY_OTHER_SOURCE

    def _assign_ids(self, record: Record, same_id: list[_EarlierRecord[Record]]) -> list[str]:
        first = self._recent[record.id]
        if own := [other for _, file, other in same_id if file == len(self._paths) - 1]:
            first = self._recent[record.id] = own[0]
        if first is not record:
            return self._ids_within_file(first, record)
        # The likest last, and of equals the latest.
        versions = sorted((one for one in same_id if self._is_version_of(record, *one[:2])), key=itemgetter(0))
        ids = list(dict.fromkeys(other.id for _, _, other in reversed(versions)))[: None if record.deleted else 1]
        if len(ids) > 1:
            self._count_note(_DELETED_SEVERAL_NOTE, record.id, ids[0])
        elif not ids:
            ids = [f"{record.id}@{self._id_suffix}" if same_id else record.id]
            if same_id:
                self._count_note(_NOT_DELETED_NOTE if record.deleted else _RENAMED_NOTE, record.id, ids[0])
        elif versions[-1][0] == Likeness.DOUBTFUL:
            self._count_note(_TAKEN_FOR_EDIT_NOTE, record.id, ids[0])
        if ids[0] != record.id:
            self._recent[record.id] = replace(record, id=ids[0])
        return ids

    def _needs_indexing(self, record: Record, new_id: str, same_id: list[_EarlierRecord[Record]] | None) -> bool:
        """Whether later files need the record: not if an indexed one can stand for it."""
        if record.deleted or not (self._more_follow or new_id != record.id):
            return False
        if same_id:
            return not any(likeness >= Likeness.SIMILAR and other.id == new_id for likeness, _, other in same_id)
        first = self._recent[record.id]
        return first.deleted or likeness_of(first, record) < Likeness.SIMILAR

    def _is_version_of(self, record: Record, likeness: Likeness, file: int) -> bool:
        """Where a record alone leaves doubt, the rest of its file decides."""
        repeats, unrelated = self._repeats[file], self._unrelated[file]
        if likeness == Likeness.OTHER:
            return False
        if repeats >= unrelated or (likeness == Likeness.SAME and not record.deleted):
            return True
        return likeness > Likeness.UNRELATED and unrelated < _ENOUGH_UNRELATED

    def _ids_within_file(self, first: Record, record: Record) -> list[str]:
        if record.deleted:
            return [first.id, *map(_id_of, self._subjects.get(record.id, ()))]
        # A network's id is doubted only under another author, as when a column of shared links is taken for ids.
        enough = Likeness.UNRELATED if self._is_network_id(record.id) else Likeness.SIMILAR
        if first.deleted or likeness_of(first, record) >= enough:
            return [first.id]
        if isinstance(first, Article) and isinstance(record, Article) and are_on_one_page(first, record):
            return [self._id_of_subject(first, record)]
        self._count_note(_REPLACED_NOTE, record.id, first.id)
        return [first.id]

    def _id_of_subject(self, first: Article, article: Article) -> str:
        subjects = self._subjects.setdefault(article.id, [])
        for subject in reversed(subjects[-_MOST_COMPARED:]):
            if same_subject(subject, article):
                return subject.id
        subjects.append(with_own_id(replace(article, id=first.id)))
        self._count_note(_NEW_SUBJECT_NOTE, article.id, subjects[-1].id)
        return subjects[-1].id

    def _count_note(self, message: str, given: str, new: str) -> None:
        total, given, new = self._notes.get(message, (0, given, new))
        self._notes[message] = total + 1, given, new


def _renamed(records: list[Any], new_ids: dict[int, list[str]]) -> list[Any]:
    renamed, start = [], 0
    for place, ids in new_ids.items():
        if ids != [records[place].id]:
            renamed += [*records[start:place], *(replace(records[place], id=new_id) for new_id in ids)]
            start = place + 1
    return renamed + records[start:] if start else records


def _without(items: list[Any], places: set[int]) -> list[Any]:
    return [item for place, item in enumerate(items) if place not in places] if places else items
