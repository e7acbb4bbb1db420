"""A webhook receiver on loopback."""

from aiohttp import web

from tests.sources.servers import Server


class Receiver(Server):
    """Answers with each of `script` in turn, a status or "drop", and then with 200."""

    def __init__(self, *script):
        super().__init__()
        self.script, self.retry_after = list(script), "7"
        self.tries, self.accepted = [], []

    async def answer(self, request):
        received = request.headers.get("Idempotency-Key"), await request.json()
        self.tries.append(received)
        status = self.script.pop(0) if self.script else 200
        if status == "drop":
            request.transport.abort()
            return web.Response()
        if status == 200:
            self.accepted.append(received)
        return web.Response(
            status=status, headers={"Retry-After": self.retry_after, "Location": f"{self.url}/elsewhere"}
        )
