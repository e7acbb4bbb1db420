"""Extraction in a process of its own: a thread could not be stopped, and would compete with the matcher for the GIL."""

import asyncio

from newsecho.core.child_process import ChildProcess
from newsecho.core.errors import NewsechoError
from newsecho_services.sources.full_text.page import Page
from newsecho_services.sources.web import Download, SourceError

_READER = "newsecho_services.sources.full_text.markup:PageReader"
_MOST_SECONDS = 10.0


class Extractor:
    """Reads one page at a time. Its process starts with the first, and again after one that overran or broke it."""

    def __init__(self) -> None:
        self._process: ChildProcess | None = None
        self._lock = asyncio.Lock()

    async def read(self, download: Download) -> Page:
        """What the page holds. Raises `SourceError` if it is no HTML, or cannot be read in time."""
        content_type = download.headers.get("Content-Type", "text/html")
        if "html" not in content_type.lower():
            raise SourceError("unreadable", "the page is not HTML")
        async with self._lock:
            try:
                if self._process is None:
                    self._process = ChildProcess("Reading pages")
                    await asyncio.to_thread(self._process.create, _READER)
                async with asyncio.timeout(_MOST_SECONDS):
                    url = str(download.url.with_user(None))
                    return await asyncio.to_thread(self._process.call, "read", download.body, content_type, url)
            except (TimeoutError, NewsechoError):
                self.close()
                raise SourceError("unreadable", "the page's text cannot be extracted") from None

    def close(self) -> None:
        """End the process, even in the middle of a page."""
        if self._process:
            self._process.close()
            self._process = None
