#!/usr/bin/env python3
"""Race abbe against Mitsuba 3's vectorized spectral path tracer on one Mitsuba XML scene.

Both use every core, the scene's depth limit, a box filter and independent samples, and take turns seed by
seed. Loading and Mitsuba's JIT compilation are not timed. Prints JSON:
  speed       samples per second, abbe over Mitsuba
  efficiency  1 / (relative variance x seconds), abbe over Mitsuba; the worst 0.1% of pixels are left out
  brightness  mean luminance, abbe over Mitsuba; away from 1, the other two mean nothing
Needs `pip install mitsuba==3.9.1 numpy`, and LLVM's shared library.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import xml.etree.ElementTree as Xml
from pathlib import Path

import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

ABBE = os.environ.get("ABBE", "target/release/abbe")
LUMINANCE = [0.212671, 0.715160, 0.072169]


def stage(scene: Path, resolution: str, folder: Path) -> Path:
    """Copy a scene, with a box-filtered film of this size and independent samples."""
    tree = Xml.parse(scene)
    sensor = next(tree.iter("sensor"))
    for old in sensor.findall("film") + sensor.findall("sampler"):
        sensor.remove(old)
    Xml.SubElement(sensor, "sampler", type="independent")
    film = Xml.SubElement(sensor, "film", type="hdrfilm")
    for name, value in zip(("width", "height"), resolution.split("x"), strict=True):
        Xml.SubElement(film, "integer", name=name, value=value)
    Xml.SubElement(film, "rfilter", type="box")
    for entry in scene.resolve().parent.iterdir():
        (folder / entry.name).symlink_to(entry)
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".xml", delete=False) as copy:
        tree.write(copy)
    return Path(copy.name)


def render_with_abbe(scene: Path, arguments: list[str]) -> tuple[NDArray[np.float64], float]:
    with tempfile.TemporaryDirectory() as folder:
        image, stats = Path(folder, "image.exr"), Path(folder, "stats.json")
        command = [ABBE, "render", str(scene), "-o", str(image), "--stats", str(stats), *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return np.array(mi.Bitmap(str(image)), np.float64), json.loads(stats.read_text())["render_seconds"]


def relative_variance(images: list[NDArray[np.float64]], mean: NDArray[np.float64]) -> float:
    per_pixel = np.sort((np.var(images, 0, ddof=1) / (mean**2 + (0.1 * mean.mean()) ** 2)).mean(2), None)
    return float(per_pixel[: int(0.999 * per_pixel.size)].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--integrator", default="path", help="abbe's; Mitsuba keeps the scene's")
    parser.add_argument("--resolution", default="256x256")
    parser.add_argument("--spp", type=int, default=32)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed to abbe")
    options = parser.parse_args()

    mi.set_variant("llvm_ad_spectral")
    ours, theirs, ratios = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        scene = stage(options.scene, options.resolution, Path(folder))
        peer = mi.load_file(str(scene))
        np.array(mi.render(peer, spp=options.spp, seed=mi.UInt32(0)))
        for seed in range(1, options.seeds + 1):
            start = time.perf_counter()
            theirs.append(np.array(mi.render(peer, spp=options.spp, seed=mi.UInt32(seed)), np.float64)[..., :3])
            their_seconds = time.perf_counter() - start
            flags = [f"--integrator={options.integrator}", f"--spp={options.spp}", f"--seed={seed}"]
            flags += [f"--set={setting}" for setting in options.set]
            image, our_seconds = render_with_abbe(scene, flags)
            ours.append(image)
            ratios.append(their_seconds / our_seconds)

    # Smoothed, so that the divisor of the relative variance does not follow the noise.
    padded = np.pad(np.mean(ours + theirs, 0), ((3, 3), (3, 3), (0, 0)), "edge")
    mean = np.lib.stride_tricks.sliding_window_view(padded, (7, 7), (0, 1)).mean((3, 4))
    speed = float(np.median(ratios))
    figures = {
        "speed": speed,
        "efficiency": speed * relative_variance(theirs, mean) / relative_variance(ours, mean),
        "brightness": float(np.mean(np.array(ours) @ LUMINANCE) / np.mean(np.array(theirs) @ LUMINANCE)),
    }
    print(json.dumps({name: round(figure, 3) for name, figure in figures.items()}))


if __name__ == "__main__":
    main()
