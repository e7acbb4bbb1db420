"""`newsecho read`."""

import gc
import os
import sys

import click

from newsecho_services.infra.console.file_options import FilesCommand, files_option


@click.command(cls=FilesCommand, short_help="Print files as newsecho understands them.")
@files_option("posts")
@files_option("news")
def read(posts: tuple[str, ...], news: tuple[str, ...]) -> None:
    """Print files of posts or of news as newsecho understands them, as plain JSON Lines."""
    if bool(posts) == bool(news):
        raise click.UsageError("Give either --posts or --news.")

    from newsecho.core.records import Article, Post
    from newsecho.formats.reading import encode_records
    from newsecho_services.infra.console.files import InputFiles

    # A batch makes many short-lived objects and no cycles.
    gc.set_threshold(100_000)
    # NumPy only sorts ids here, so its maths threads would only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    files = InputFiles()
    to_terminal = sys.stdout.isatty()
    bar = not to_terminal
    for batch in files.batches(posts, Post, bar=bar) if posts else files.batches(news, Article, bar=bar):
        lines = encode_records(batch)
        sys.stdout.buffer.write(_escape_controls(lines) if to_terminal else lines)
        sys.stdout.buffer.flush()
    files.exit_if_any_bad()


def _escape_controls(lines: bytes) -> bytes:
    """JSON escapes only the ASCII controls, and a terminal obeys others too."""
    from newsecho_services.infra.console.terminal import printable

    text = lines.decode()
    unsafe = {ord(char): f"\\u{ord(char):04x}" for char in set(text) - {"\n"} if printable(char) != char}
    return text.translate(unsafe).encode()
