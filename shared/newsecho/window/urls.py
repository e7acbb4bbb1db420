"""Which articles a link points to."""

from collections.abc import Iterable

from newsecho.text.link_parts import Part, Role, are_two_names, parts_of
from newsecho.text.link_paths import PathKind, without_slug
from newsecho.text.links import Address, address_of, outlet_name, outlet_of_link, split_address
from newsecho.window.link_keys import LinkKeys, count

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
        count(self._titles, [title], +1)
        return self.spellings[parts]

    def remove(self, slot: int, spelling: _Spelling, title: str) -> None:
        count(self._titles, [title], -1)
        if spelling.toggle(slot):
            return
        del self.spellings[spelling.parts]
        for part in spelling.parts:
            self._by_part[part].remove(spelling)
            if not self._by_part[part]:
                del self._by_part[part]
                self._count_value(part[0], -1)

    def _count_value(self, key: str, change: int) -> None:
        count(self._values, [key], change)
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

    The look of an article's own URL says which links can mean it. The other articles correct that, by showing which
    parts of a link tell the site's articles apart and which they share.
    """

    def __init__(self) -> None:
        # By path and one required part, the rarest when it came, since a whole site may be `news.php?id=...`.
        self._pages: dict[tuple[str, Part], dict[frozenset[Part], _Page]] = {}
        self._held: dict[int, tuple[_Page, _Spelling, str]] = {}
        self._outlets: dict[str, int] = {}
        # For each outlet and key, the number of pages on which it tells articles apart.
        self._telling: dict[tuple[str, str], int] = {}
        # Each path's kind, which is slow to work out, and the number of articles that have it.
        self._paths: dict[str, tuple[PathKind, int]] = {}
        # By outlet and `without_slug`, the paths held.
        self._slugs: dict[tuple[str, str], dict[str, int]] = {}
        # By path and each part, the spellings that a link may name without all their required parts.
        self._by_any_part: dict[tuple[str, Part], dict[_Spelling, _Page]] = {}
        self._keys = LinkKeys()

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
        spelling = page.add(slot, address, title)
        self._held[slot] = page, spelling, title
        for at in _places_by_any_part(address, required):
            self._by_any_part.setdefault(at, {})[spelling] = page
        self._count_address(address, title, +1)
        count(self._telling, [(outlet, key) for key in page.telling_keys() - before], +1)

    def remove(self, slot: int) -> None:
        """Let go of an article's URL."""
        page, spelling, title = self._held.pop(slot)
        outlet, before = outlet_name(spelling.address.site), page.telling_keys()
        page.remove(slot, spelling, title)
        if spelling.parts not in page.spellings:
            for at in _places_by_any_part(spelling.address, page.required):
                del self._by_any_part[at][spelling]
                if not self._by_any_part[at]:
                    del self._by_any_part[at]
        if page.spellings:
            before -= page.telling_keys()
        else:
            del self._pages[page.filed_under][page.required]
            if not self._pages[page.filed_under]:
                del self._pages[page.filed_under]
        self._count_address(spelling.address, title, -1)
        count(self._telling, [(outlet, key) for key in before], -1)

    def find(self, link: str) -> frozenset[int]:
        """The slots of the articles that fit the link best."""
        if outlet_of_link(link) not in self._outlets:
            return _NONE
        site, path, query, fragment = split_address(link)
        if path in self._paths and (found := self._find_at(site, path, query, fragment)):
            return found
        # The article may be held under another slug. A code that several paths have is not an article's.
        stem = without_slug(path)
        paths = self._slugs.get((outlet_name(site), stem), ()) if stem else ()
        return self._find_at(site, next(iter(paths)), query, fragment) if len(paths) == 1 else _NONE

    def _count_address(self, address: Address, title: str, change: int) -> None:
        outlet, path = outlet_name(address.site), address.path
        count(self._outlets, [outlet], change)
        self._keys.count(address, title, change)
        if holders := self._paths.pop(path, (None, 0))[1] + change:
            self._paths[path] = address.kind, holders
        if stem := without_slug(path):
            count(self._slugs.setdefault((outlet, stem), {}), [path], change)
            if not self._slugs[outlet, stem]:
                del self._slugs[outlet, stem]

    def _find_at(self, site: str, path: str, query: str, fragment: str) -> frozenset[int]:
        kind = self._paths[path][0]
        address = Address(site, path, parts_of(query, fragment, path, kind) if query or fragment else {}, kind)
        key = address.page()
        # Some feeds give the front page as every article's link, and a post may cite just the site.
        parts = [*address.parts, _PLAIN] if path else [*address.parts]
        pages = [
            page
            for part in parts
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
            if self._fits(address, page, spelling.address)
        ] or self._named_in_part(address, parts)
        return found[0] if len(found) == 1 else _NONE.union(*found)

    def _named_in_part(self, link: Address, parts: list[Part]) -> list[frozenset[int]]:
        """The articles of which the link lacks only parts that the window shows to name nothing."""
        key, held = link.page(), {}
        for part in parts:
            if len(holders := self._by_any_part.get((key, part), {})) <= _MOST_SPELLINGS:
                held.update(holders)
        return [
            spelling.slots()
            for spelling, page in held.items()
            if self._keys.is_enough(link, spelling.address) and self._fits(link, page, spelling.address)
        ]

    def _fits(self, link: Address, page: _Page, own: Address) -> bool:
        if link.site != own.site and own.is_abroad(link.site):
            return False
        return not (link.parts and self._contradicts(link, page, own))

    def _contradicts(self, link: Address, page: _Page, own: Address) -> bool:
        """Whether a part of the link that the article lacks shows that another article is meant."""
        outlet, agreed = outlet_name(link.site), {key for key, _ in link.parts.keys() & own.parts}
        own_parts = {key: (value, role) for (key, value), role in sorted(own.parts.items())}
        link_keys = {key for key, _ in link.parts}
        # Once a telling part agrees, others that vary between the same articles are put down to chance.
        in_doubt = not any(map(page.tells_apart, agreed))
        for (key, value), role in link.parts.items():
            if key in agreed:
                continue
            is_telling = in_doubt and (page.tells_apart(key) or bool(role and (outlet, key) in self._telling))
            if key in own_parts:
                own_value, own_role = own_parts[key]
                may_name = not own.kind.is_specific or are_two_names(value, own_value, own.path)
                if is_telling or min(role, own_role) >= (Role.UNKNOWN if may_name else Role.NAME):
                    return True
            elif not (page.required or own.kind.is_specific):
                # Each has a code that the other lacks, as an item of a list and the list's second page.
                is_rival = role >= Role.CODE and any(
                    own_role == Role.CODE and own_key not in link_keys for own_key, (_, own_role) in own_parts.items()
                )
                if is_telling or is_rival or (own.kind.is_viewer and role == Role.NAME):
                    return True
        return False


def _places_by_any_part(address: Address, required: frozenset[Part]) -> list[tuple[str, Part]]:
    parts = [part for part, role in address.parts.items() if role] + ([] if address.kind.is_viewer else [_PLAIN])
    return [(address.page(), part) for part in parts] if required and len(parts) > 1 else []
