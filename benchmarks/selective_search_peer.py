"""OpenCV contrib's selective search, for particle.py to run in an environment of its own."""

import json
import sys
import time

import cv2

cv2.setNumThreads(1)
found = []
for path in sys.argv[1:]:
    image = cv2.imread(path)
    began = time.perf_counter()
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(image)
    search.switchToSingleStrategy()
    found.append({"boxes": search.process().tolist(), "seconds": time.perf_counter() - began})
print(json.dumps({"version": cv2.__version__, "found": found}))
