"""Which article a link points to."""

from collections import Counter

from newsecho.text.links import host_of, split_link


class Pages:
    def __init__(self) -> None:
        self._by_page: dict[str, dict[int, frozenset[str]]] = {}
        self._hosts: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._by_page)

    def add(self, slot: int, url: str) -> None:
        page, parameters = split_link(url)
        self._by_page.setdefault(page, {})[slot] = parameters
        self._hosts[host_of(url)] += 1

    def remove(self, slot: int, url: str) -> None:
        page, host = split_link(url)[0], host_of(url)
        del self._by_page[page][slot]
        if not self._by_page[page]:
            del self._by_page[page]
        self._hosts[host] -= 1
        if not self._hosts[host]:
            del self._hosts[host]

    def find(self, link: str) -> list[int]:
        """The articles on the link's page whose own parameters it has. Any others on the link are tracking."""
        host = host_of(link)
        if host not in self._hosts:
            return []
        page, parameters = split_link(link)
        fitting = {slot: own for slot, own in self._by_page.get(page, {}).items() if own <= parameters}
        most = max(map(len, fitting.values()), default=0)
        # Some feeds give the front page as every article's link, and a post may cite just the site.
        if page == host and not most:
            return []
        return [slot for slot, own in fitting.items() if len(own) == most]
