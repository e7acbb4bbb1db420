"""Made `sources.sqlite` with release 0.1.0, from the root of its checkout: python PATH/make.py"""

import os
import sys
from pathlib import Path

sys.path.insert(0, "")

from newsecho_services.sources.config import BlueskyConfig, MastodonConfig, XConfig
from tests.formats.wire import NOON_US, bluesky_commit, mastodon_status, x_post
from tests.sources.harness import Running
from tests.sources.servers import TOKEN, JetstreamServer, MastodonServer, XServer

os.environ["NEWSECHO_MASTODON_TOKEN"] = os.environ["NEWSECHO_X_TOKEN"] = TOKEN
with JetstreamServer() as bluesky, MastodonServer() as mastodon, XServer() as x:
    with Running(
        Path(__file__).parent,
        bluesky=BlueskyConfig(urls=(bluesky.ws_url,)),
        mastodon=(MastodonConfig(server=mastodon.url),),
        x=XConfig(url=x.url),
    ) as run:
        run.until(lambda: mastodon.listeners and x.listeners)
        bluesky.publish(bluesky_commit("a", "old"), time_us=NOON_US)
        mastodon.publish(("update", mastodon_status(1, "old")))
        x.publish({"data": x_post(1, "old")})
        run.until(lambda: len(run.posts) == 3)
    # Mastodon's rows are kept under the server's port.
    (Path(__file__).parent / "mastodon-port.txt").write_text(f"{mastodon.port}\n")
