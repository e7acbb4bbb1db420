"""Which article a link points to."""

from collections import Counter

from newsecho.text.links import host_of, split_link


class UrlIndex:
    def __init__(self) -> None:
        # By page and one of the article's parameters, or "" if it has none: a whole site may be `news.php?id=...`.
        self._by_key: dict[tuple[str, str], dict[int, frozenset[str]]] = {}
        self._key_of: dict[int, tuple[str, str]] = {}
        self._hosts: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._key_of)

    def add(self, slot: int, url: str) -> None:
        page, parameters = split_link(url)
        keys = [(page, parameter) for parameter in parameters or [""]]
        key = self._key_of[slot] = min(keys, key=lambda key: len(self._by_key.get(key, ())))
        self._by_key.setdefault(key, {})[slot] = parameters
        self._hosts[host_of(url)] += 1

    def remove(self, slot: int, url: str) -> None:
        key, host = self._key_of.pop(slot), host_of(url)
        del self._by_key[key][slot]
        if not self._by_key[key]:
            del self._by_key[key]
        self._hosts[host] -= 1
        if not self._hosts[host]:
            del self._hosts[host]

    def find(self, link: str) -> list[int]:
        """The articles on the link's page whose own parameters it has. Any others on the link are tracking."""
        host = host_of(link)
        if host not in self._hosts:
            return []
        page, parameters = split_link(link)
        fitting = {
            slot: own
            for parameter in ("", *parameters)
            for slot, own in self._by_key.get((page, parameter), {}).items()
            if own <= parameters
        }
        most = max(map(len, fitting.values()), default=0)
        # Some feeds give the front page as every article's link, and a post may cite just the site.
        if page == host and not most:
            return []
        return [slot for slot, own in fitting.items() if len(own) == most]
