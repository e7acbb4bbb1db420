"""Unsupervised against supervised alignment, on two models of one language with the spellings hidden.

    python -m benchmarks.alignment_unsupervised A.bin B.bin [--seeds 5] [options of `align fit`]

Each seed renames the source's words and turns its space at random, so that neither spelling nor a shared
initialisation can help. The true pairs go only into the measurement.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import ortho_group

from newsecho.offline.training.trainer import word_vectors
from newsecho.vectors.fasttext_file import FastTextFile, read_fasttext, write_fasttext


def write_disguised(model: FastTextFile, seed: int, folder: Path) -> None:
    names = [f"hidden{row}" for row in range(len(model.words))]
    turn = ortho_group.rvs(model.matrix.shape[1], random_state=seed)
    write_fasttext(FastTextFile(names, model.counts, word_vectors(model) @ turn), folder / "source.bin")
    pairs = (f"{name}\t{word}\n" for name, word in zip(names, model.words, strict=True))
    (folder / "pairs.tsv").write_text("".join(pairs), encoding="utf-8")


def fit(folder: Path, target: Path, *options: str) -> tuple[int, dict[str, float]]:
    files = ["--source", "source.bin", "--target", target, "--dictionary", "pairs.tsv", "--out", "matrix"]
    done = subprocess.run(
        [Path(sys.executable).with_name("newsecho"), "align", "fit", *files, *options],
        cwd=folder,
        env=os.environ | {"NEWSECHO_CACHE": str(folder)},
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        sys.exit(done.stderr)
    return done.returncode, json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments, options = parser.parse_known_args()
    source, target = read_fasttext(arguments.source), arguments.target.resolve()
    close = []
    print("seed supervised unsupervised agreement exit")
    for seed in range(arguments.seeds):
        with tempfile.TemporaryDirectory() as name:
            write_disguised(source, seed, Path(name))
            if seed == 0:
                supervised = fit(Path(name), target)[1]["precision_at_1"]
            status, report = fit(Path(name), target, "--method", "unsupervised", "--seed", str(seed), *options)
        precision = report["precision_at_1"]
        close.append(status == 0 and precision >= supervised - 0.05)
        print(f"{seed:4} {supervised:10.3f} {precision:12.3f} {report['agreement']:9.2f} {status:4}", flush=True)
    print(f"Converged within 5 points of supervised: {np.sum(close)} of {len(close)}")


if __name__ == "__main__":
    main()
