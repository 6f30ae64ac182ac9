#!/usr/bin/env python3
"""Race `abbe trace` against Embree's best mode on one thread, and compare their hits.

The two take turns, and each keeps its best round. Prints a Markdown table.
"""

import argparse
import json
import math
import os
import struct
import subprocess
import tempfile
from pathlib import Path

ABBE = Path(os.environ.get("ABBE", "target/release/abbe"))
EMBREE = Path(__file__).parent / "embree" / "run"
MISS = 0xFFFFFFFF


def rate(*command: str | Path) -> float:
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    return float(json.loads(done.stdout)["mrays_per_s"])


def disagreements(rays: Path, ours: Path, theirs: Path) -> int:
    """Rays that only one of the two finds blocked, or whose distances differ by more than rounding."""
    origins = (ray[:3] for ray in struct.iter_unpack("<8f", rays.read_bytes()))
    hits = (struct.iter_unpack("<fI", path.read_bytes()) for path in (ours, theirs))
    return sum(
        (a[1] == MISS) != (b[1] == MISS) or not math.isclose(a[0], b[0], rel_tol=1e-3, abs_tol=1e-5 * math.hypot(*origin))
        for origin, a, b in zip(origins, *hits, strict=True)
    )


def race(mesh: Path, kind: str, inside: bool, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rays, ours, theirs = (Path(folder, name) for name in ("rays", "ours", "theirs"))
        make: list[str | Path] = [EMBREE, "rays", mesh, kind, rays, *(["--inside"] if inside else [])]
        subprocess.run(make, check=True, stdout=subprocess.DEVNULL)
        job: list[str | Path] = ["trace", mesh, rays, "--query", "any" if kind == "shadow" else "closest", "--hits"]
        rates = [(rate(ABBE, *job, ours), rate(EMBREE, *job, theirs)) for _ in range(rounds)]
        abbe, embree = (max(side) for side in zip(*rates, strict=True))
        differing = disagreements(rays, ours, theirs)
    return f"| {mesh.stem} | {kind} | {abbe:.1f} | {embree:.1f} | {abbe / embree:.2f} | {differing} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", nargs="*", type=Path, help="binary PLY meshes that are seen from outside")
    parser.add_argument("--inside", nargs="*", type=Path, default=[], help="meshes that are seen from within")
    parser.add_argument("--kinds", nargs="*", default=["primary", "diffuse", "shadow"])
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    print("| mesh | rays | abbe | Embree | ratio | differing hits |\n| --- | --- | ---: | ---: | ---: | ---: |")
    for mesh in options.objects + options.inside:
        for kind in options.kinds:
            print(race(mesh, kind, mesh in options.inside, options.rounds), flush=True)


if __name__ == "__main__":
    main()
