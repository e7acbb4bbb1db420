"""Which articles a link points to."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

from newsecho.text.links import Address, Part, Role, address_of, outlet_name, outlet_of_link

_Key = TypeVar("_Key", bound=Hashable)

# A link that leaves more spellings of one page than this to choose from names none of them.
_MOST_SPELLINGS = 32
# Two made-up parts, which choose among spellings when the real ones do not: the site, and having only tracking parts.
_SITE, _PLAIN = "//", ("?", "")
_NONE: frozenset[int] = frozenset()


class _Spelling:
    """The articles that have exactly one address."""

    __slots__ = ("_frozen", "_slots", "address", "parts")

    def __init__(self, address: Address, parts: frozenset[Part]) -> None:
        self.address, self.parts = address, parts
        self._slots: set[int] = set()
        self._frozen: frozenset[int] | None = None

    def toggle(self, slot: int) -> bool:
        """Add or remove an article, and say whether any is left."""
        self._slots ^= {slot}
        self._frozen = None
        return bool(self._slots)

    def slots(self) -> frozenset[int]:
        if self._frozen is None:
            self._frozen = frozenset(self._slots)
        return self._frozen


class _Page:
    """The articles that share a path and their required parts, and so can differ only in parts of doubtful use."""

    __slots__ = ("_by_part", "_titles", "_values", "_varied", "filed_under", "required", "spellings")

    def __init__(self, required: frozenset[Part], filed_under: tuple[str, Part]) -> None:
        self.required, self.filed_under = required, filed_under
        self.spellings: dict[frozenset[Part], _Spelling] = {}
        self._by_part: dict[Part, set[_Spelling]] = {}
        # How many values each key has here, and the keys that have several.
        self._values: dict[str, int] = {}
        self._varied: set[str] = set()
        self._titles: dict[str, int] = {}

    def add(self, slot: int, address: Address, title: str) -> _Spelling:
        parts = frozenset([*(address.parts.keys() - self.required), (_SITE, address.site)])
        if not any(address.parts.get(part) for part in parts):
            parts |= {_PLAIN}
        if parts not in self.spellings:
            self.spellings[parts] = _Spelling(address, parts)
            for part in parts:
                if part not in self._by_part:
                    self._count_value(part[0], +1)
                self._by_part.setdefault(part, set()).add(self.spellings[parts])
        self.spellings[parts].toggle(slot)
        _count(self._titles, [title], +1)
        return self.spellings[parts]

    def remove(self, slot: int, spelling: _Spelling, title: str) -> None:
        _count(self._titles, [title], -1)
        if spelling.toggle(slot):
            return
        del self.spellings[spelling.parts]
        for part in spelling.parts:
            self._by_part[part].remove(spelling)
            if not self._by_part[part]:
                del self._by_part[part]
                self._count_value(part[0], -1)

    def _count_value(self, key: str, change: int) -> None:
        _count(self._values, [key], change)
        (self._varied.add if self._values.get(key, 0) > 1 else self._varied.discard)(key)

    def tells_apart(self, key: str) -> bool:
        """Whether this key has several values here, among articles that are not all copies of one."""
        return len(self._titles) > 1 and key in self._varied

    def telling_keys(self) -> set[str]:
        """The keys that say which article is meant, as far as this page shows."""
        keys = {key for key, _ in self.required}
        return keys | self._varied if len(self._titles) > 1 else keys

    def nearest(self, link: Address) -> Iterable[_Spelling]:
        """The spellings that share most with the link: its weightiest and rarest parts choose first."""
        if len(self.spellings) == 1:
            return self.spellings.values()
        by_part, chosen = self._by_part, None
        shared = sorted(link.parts.keys() & by_part, key=lambda part: (-link.parts[part], len(by_part[part]), part))
        for part in [*shared, (_SITE, link.site), _PLAIN]:
            if 0 < len(holders := by_part.get(part, set())) < len(self.spellings):
                chosen = chosen & holders or chosen if chosen else holders
        nearest = chosen or self.spellings.values()
        return nearest if len(nearest) <= _MOST_SPELLINGS else ()


class UrlIndex:
    """Finds articles by link. The answer depends only on the articles held.

    An article's own URL settles which links can mean it. The other articles can only narrow that, by showing which
    parts of a link tell the site's articles apart.
    """

    def __init__(self) -> None:
        # By path and one required part, the rarest when it came, since a whole site may be `news.php?id=...`.
        self._pages: dict[tuple[str, Part], dict[frozenset[Part], _Page]] = {}
        self._held: dict[int, tuple[_Page, _Spelling, str]] = {}
        self._outlets: dict[str, int] = {}
        # For each outlet and key, the number of pages on which it tells articles apart.
        self._telling: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._held)

    def add(self, slot: int, url: str, title: str = "") -> None:
        """Hold an article's URL. Titles show whether two URLs of one page are two articles."""
        address = address_of(url)
        required, path, outlet = address.required(), address.page(), outlet_name(address.site)
        places = [(path, part) for part in required or [_PLAIN]]
        page = next((self._pages[at][required] for at in places if required in self._pages.get(at, ())), None)
        before = page.telling_keys() if page else set()
        if page is None:
            page = _Page(required, min(places, key=lambda at: len(self._pages.get(at, ()))))
            self._pages.setdefault(page.filed_under, {})[required] = page
        self._held[slot] = page, page.add(slot, address, title), title
        _count(self._outlets, [outlet], +1)
        _count(self._telling, [(outlet, key) for key in page.telling_keys() - before], +1)

    def remove(self, slot: int) -> None:
        """Let go of an article's URL."""
        page, spelling, title = self._held.pop(slot)
        outlet, before = outlet_name(spelling.address.site), page.telling_keys()
        page.remove(slot, spelling, title)
        if page.spellings:
            before -= page.telling_keys()
        else:
            del self._pages[page.filed_under][page.required]
            if not self._pages[page.filed_under]:
                del self._pages[page.filed_under]
        _count(self._outlets, [outlet], -1)
        _count(self._telling, [(outlet, key) for key in before], -1)

    def find(self, link: str) -> frozenset[int]:
        """The slots of the articles that fit the link best."""
        if outlet_of_link(link) not in self._outlets:
            return _NONE
        address = address_of(link)
        key = address.page()
        # Some feeds give the front page as every article's link, and a post may cite just the site.
        pages = [
            page
            for part in ([*address.parts, _PLAIN] if address.path else address.parts)
            if (key, part) in self._pages
            for page in self._pages[key, part].values()
            if page.required <= address.parts.keys()
        ]
        if len(pages) > 1:
            most = max(len(page.required) for page in pages)
            pages = [page for page in pages if len(page.required) == most]
        found = [
            spelling.slots()
            for page in pages
            for spelling in page.nearest(address)
            if not (address.parts and self._contradicts(address, page, spelling.address))
        ]
        return found[0] if len(found) == 1 else _NONE.union(*found)

    def _contradicts(self, link: Address, page: _Page, own: Address) -> bool:
        """Whether a part of the link that the article lacks shows that another article is meant."""
        outlet, agreed = outlet_name(link.site), {key for key, _ in link.parts.keys() & own.parts}
        own_parts = {key: (value, role) for (key, value), role in sorted(own.parts.items())}
        # Once a telling part agrees, others that vary between the same articles are put down to chance.
        in_doubt = not any(map(page.tells_apart, agreed))
        for (key, value), role in link.parts.items():
            if key in agreed:
                continue
            is_telling = in_doubt and (page.tells_apart(key) or bool(role and (outlet, key) in self._telling))
            if key in own_parts:
                own_value, own_role = own_parts[key]
                # After a slug, a code is nearly always a campaign's. Only two plain numbers may be two articles.
                may_name = not own.is_specific or (value.isdigit() and own_value.isdigit())
                if is_telling or min(role, own_role) >= (Role.UNKNOWN if may_name else Role.NAME):
                    return True
            elif not (page.required or own.is_specific) and (is_telling or (own.is_viewer and role == Role.NAME)):
                return True
        return False


def _count(counts: dict[_Key, int], keys: Iterable[_Key], change: int) -> None:
    for key in keys:
        counts[key] = counts.get(key, 0) + change
        if not counts[key]:
            del counts[key]
