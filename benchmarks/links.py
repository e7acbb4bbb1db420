"""Speed of matching by link, here and in another checkout, with no encoder.

python -m benchmarks.links DATA CHECKOUT
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from newsecho import Article, Matcher, Post, Settings, read_file

POSTS, BATCH, ROUNDS = 20_000, 2000, 5
# Each makes a post's link from an article's.
LINKS: dict[str, Callable[[str], str]] = {
    "The article's own link": lambda url: url,
    "With tracking parameters": lambda url: f"{url}{'&' if '?' in url else '?'}utm_source=share&fbclid=IwAR2x",
    "Another page of the outlet": lambda url: "/".join([*url.split("/")[:3], "opinion", f"letters-{len(url)}-today"]),
    "A short link": lambda url: f"https://t.co/{len(url)}aBcDeF",
}


def measure(data: Path) -> dict[str, tuple[float, float]]:
    """For each kind of link: CPU µs a post, and the share of posts that matched the article it was made from."""
    news = [one for one in read_file(data / "load/news.jsonl.gz", Article) if one.url]
    texts = (post.text for post in read_file(data / "load/posts.jsonl.gz", Post))
    matcher, draw, figures = Matcher(settings=Settings(verify=False)), random.Random(0), {}
    matcher.add_news(news)
    matcher.match([Post("first", news[0].title), Post("second", "", urls=(str(news[0].url),))])
    for name, link_to in LINKS.items():
        articles = draw.choices(news, k=POSTS)
        posts = [Post(f"{n} {one.id}", next(texts), urls=(link_to(str(one.url)),)) for n, one in enumerate(articles)]
        start = time.process_time()
        matches = [match for at in range(0, POSTS, BATCH) for match in matcher.match(posts[at : at + BATCH])]
        spent = time.process_time() - start
        figures[name] = 1e6 * spent / POSTS, sum(one.post_id.endswith(f" {one.article_id}") for one in matches) / POSTS
    return figures


def measure_in(checkout: Path, data: Path) -> dict[str, tuple[float, float]]:
    paths = {"PYTHONPATH": str(checkout.resolve() / "shared"), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, str(data)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | paths).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checkout", type=Path, nargs="?", help="Without it, one round of this code is printed as JSON")
    arguments = parser.parse_args()
    if not arguments.checkout:
        print(json.dumps(measure(arguments.data)))
        return
    checkouts = arguments.checkout, Path(__file__).parent.parent
    rounds = [[measure_in(one, arguments.data) for one in checkouts] for _ in range(ROUNDS)]
    print("| Link | Other, µs | This, µs | Change | Other, found | This, found |\n|---|--:|--:|--:|--:|--:|")
    for name in LINKS:
        (other, found_before), (this, found) = (min(run[name] for run in runs) for runs in zip(*rounds, strict=True))
        print(f"| {name} | {other:.1f} | {this:.1f} | {this / other - 1:+.0%} | {found_before:.1%} | {found:.1%} |")


if __name__ == "__main__":
    main()
