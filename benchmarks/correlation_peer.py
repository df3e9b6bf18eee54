"""An OpenCV contrib tracker, for correlation.py to run in an environment of its own."""

import json
import sys
import time

import cv2

job = json.load(sys.stdin)
cv2.setNumThreads(job["threads"])
tracker, boxes, seconds, found = getattr(cv2, job["tracker"]).create(), [], [], []
for path in job["frames"]:
    image = cv2.imread(path)
    began = time.perf_counter()
    if boxes:
        success, box = tracker.update(image)
    else:
        success, box = True, [round(one) for one in job["box"]]
        tracker.init(image, box)
    seconds.append(time.perf_counter() - began)
    boxes.append(list(box) if success else boxes[-1])
    found.append(success)
print(json.dumps({"boxes": boxes, "seconds": seconds, "found": found}))
