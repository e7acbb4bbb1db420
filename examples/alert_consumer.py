"""Print a line when a story reaches a number of posts. It needs only kafka-python and docs/messages.md.

python examples/alert_consumer.py localhost:9092 matches 100
"""

import json
import sys
from collections import Counter

from kafka import KafkaConsumer

servers, topic, threshold = sys.argv[1], sys.argv[2], int(sys.argv[3])
story_of_match: dict[str, str] = {}
posts: Counter[str] = Counter()
announced: set[str] = set()

# The counts live in memory, so it joins no group and counts from the oldest record at each start.
for message in KafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest"):
    if dict(message.headers).get("newsecho-version") != b"1":
        sys.exit("This record is of a version that this program does not know.")
    match = json.loads(message.value)
    # The last record with an id wins, so a repeat counts once and a retraction counts down.
    if match["id"] in story_of_match:
        posts[story_of_match.pop(match["id"])] -= 1
    if match.get("retracted"):
        continue
    story = story_of_match[match["id"]] = match["story_id"]
    posts[story] += 1
    if posts[story] >= threshold and story not in announced:
        announced.add(story)
        print(json.dumps({"story_id": story, "title": match["title"], "posts": posts[story]}), flush=True)
