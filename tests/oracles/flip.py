"""Prints flip.csv: NVIDIA's FLIP for the pairs of images that tests/suite/statistics.rs makes too."""

import flip_evaluator
import numpy as np

y, x, channel = np.mgrid[0:48, 0:64, 0:3]
reference = ((x // 8 + y // 8 + channel) % 3 * 0.7 + x / 64 + 0.02).astype(np.float32)
hashed = (x * 7919 + y * 104729 + channel * 1299709 + x * y * 31) % 1009 / 1009
images = {
    "noisy": reference * (0.5 + hashed),
    "brighter": reference * 1.1,
    "shifted": np.roll(reference, 1, axis=1),
}


def displayed(linear: np.ndarray) -> np.ndarray:
    clipped = np.clip(0.5 * linear, 0, 1)
    return np.where(clipped <= 0.0031308, 12.92 * clipped, 1.055 * clipped ** (1 / 2.4) - 0.055).astype(np.float32)


print("image,ldr_at_half_exposure,hdr")
for name, image in images.items():
    _, low, _ = flip_evaluator.evaluate(displayed(reference), displayed(image), "LDR")
    _, high, _ = flip_evaluator.evaluate(reference, image.astype(np.float32), "HDR")
    print(f"{name},{low:.7f},{high:.7f}")
