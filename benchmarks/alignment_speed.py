"""Time `newsecho align fit` on two invented spaces of 200,000 words and 300 dimensions.

    python -m benchmarks.alignment_speed [--noise 2.0]

The time is the whole command's from a cold cache: loading, Procrustes, refinement, and exact CSLS for the
held-out words against every target.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import ortho_group

from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext

WORDS, DIM, TOPICS = 200_000, 300, 2000


def write_spaces(folder: Path, noise: float) -> None:
    """Clustered, so that there are hubs; noisy, so that the best target is often not clear."""
    random = np.random.default_rng(0)
    topics = random.standard_normal((TOPICS, DIM), np.float32)
    meanings = topics[random.integers(TOPICS, size=WORDS)] + random.standard_normal((WORDS, DIM), np.float32)
    words, counts = [f"w{row}" for row in range(WORDS)], np.arange(WORDS, 0, -1)
    for name in ("source", "target"):
        turn = ortho_group.rvs(DIM, random_state=random).astype(np.float32)
        vectors = (meanings + noise * random.standard_normal((WORDS, DIM), np.float32)) @ turn
        write_fasttext(FastTextFile(words, counts, vectors), folder / f"{name}.bin")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=float, default=2.0)
    noise = parser.parse_args().noise
    with tempfile.TemporaryDirectory() as folder:
        write_spaces(Path(folder), noise)
        command = ["align", "fit", "--source", "source.bin", "--target", "target.bin", "--out", "matrix"]
        started = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("newsecho"), *command],
            cwd=folder,
            env=os.environ | {"NEWSECHO_CACHE": folder},
            check=True,
        )
        print(f"{time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
