"""Posts per CPU second on one core, beside the rivals, and the cost of each other interface.

    python -m benchmarks.speed [DATA] [SECTION...]

DATA holds load/, streams/, portuguese/ and wire/.
Sections: rivals, inputs, scale, interfaces, frames, http, cores, services. The default is all.
With no DATA the load is invented, the default is rivals, and what needs real data is left out.
Every ratio is to the hybrid rival, measured in the same run on the same kind of posts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

from benchmarks import speed_interfaces, speed_matching, speed_scale  # noqa: E402
from benchmarks.invented_load import write_load  # noqa: E402
from benchmarks.workloads import Workloads  # noqa: E402


def _services(loads: Workloads) -> None:
    """The readers, `serve` and `watch`, which have benchmarks of their own."""
    news, posts = loads.data / "load/news.jsonl.gz", loads.data / "load/posts.jsonl.gz"
    files = ["--news", news, "--posts", posts]
    for name, *arguments in (
        ["readers", posts, loads.data / "wire"],
        ["services", *files, "fused", "separate"],
        ["watch", *files, "live"],
    ):
        if name != "readers" or (loads.data / "wire").is_dir():
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


SECTIONS = {
    "rivals": speed_matching.rivals_side_by_side,
    "inputs": speed_matching.other_inputs,
    "scale": speed_scale.ten_times_the_articles,
    "interfaces": speed_interfaces.interfaces,
    "frames": speed_interfaces.frames,
    "http": speed_interfaces.http,
    "cores": speed_interfaces.cores,
    "services": _services,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="DATA | SECTION")
    sections = parser.parse_args().words
    data = Path(sections.pop(0)) if sections and sections[0] not in SECTIONS else None
    if data and not (data / "load").is_dir():
        parser.error(f"{data} is neither a section nor a folder that holds load/")
    if unknown := set(sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        if not data:
            write_load(Path(scratch))
        loads = Workloads(data or Path(scratch), Path(scratch))
        for name in sections or (SECTIONS if data else ["rivals"]):
            print(f"\n## {name}", flush=True)
            SECTIONS[name](loads)


if __name__ == "__main__":
    main()
