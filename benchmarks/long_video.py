"""The resident memory of task=track on a video of 20,000 frames.

python benchmarks/long_video.py SETTINGS...
"""

import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import psutil

from sotlab.media.footage import Frame
from sotlab.media.writing import writing_mp4

FRAMES, RATE = 20_000, Fraction(30)


def write_video(path):
    noise = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    scene = cv2.resize(noise, (320, 240), interpolation=cv2.INTER_CUBIC)
    with writing_mp4(path, Frame(scene, Fraction(0)), RATE) as write:
        for number in range(FRAMES):
            write(Frame(np.roll(scene, round(60 * np.sin(number / 50)), axis=1), number / RATE))


with tempfile.TemporaryDirectory() as folder:
    write_video(video := Path(folder, "long.mp4"))
    settings = [f"video={video}", "box=[140,100,40,40]", f"output_dir={folder}/run", *sys.argv[1:]]
    command = [Path(sys.executable).with_name("sotlab"), "task=track", *settings]
    process, boxes, due = (
        psutil.Popen(command, stderr=subprocess.DEVNULL),
        Path(folder, "run/boxes.txt"),
        1000,
    )
    while process.poll() is None:
        if boxes.exists() and due <= (done := boxes.read_bytes().count(b"\n")) < FRAMES:
            print(f"{done} frames: {process.memory_info().rss / 1e6:.0f} MB")
            due += 3000
        time.sleep(0.5)
    sys.exit(process.returncode)
