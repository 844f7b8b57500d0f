#!/usr/bin/env python3
"""An ordinary OpenCV program to capture: a dozen operations on an image, through OpenCL.

cltune capture -o captured -- bench/opencv_pipeline.py [WIDTH HEIGHT]
cltune run captured
On a CPU device, set OPENCV_OPENCL_DEVICE=:CPU:
"""

import hashlib
import sys

import cv2
import numpy as np


def main() -> None:
    width, height = map(int, sys.argv[1:] or (3840, 2160))
    noise = np.random.default_rng(0).integers(0, 256, (height // 16, width // 16, 3), dtype=np.uint8)
    photo = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    if not cv2.ocl.haveOpenCL() or not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device")
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 10, 1)
    for _ in range(5):
        colour = cv2.UMat(photo)
        grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
        smooth = cv2.medianBlur(cv2.GaussianBlur(grey, (7, 7), 1.5), 3)
        even = cv2.equalizeHist(cv2.bilateralFilter(smooth, 5, 30, 3))
        across, down = cv2.Sobel(even, cv2.CV_32F, 1, 0), cv2.Sobel(even, cv2.CV_32F, 0, 1)
        edges = cv2.threshold(cv2.convertScaleAbs(cv2.magnitude(across, down)), 60, 255, cv2.THRESH_BINARY)[1]
        thick = cv2.dilate(edges, np.ones((5, 5), np.uint8))
        turned = cv2.warpAffine(cv2.addWeighted(grey, 0.7, thick, 0.3, 0), turn, (width, height))
        result = cv2.transpose(cv2.resize(cv2.pyrDown(turned), (width // 3, height // 3))).get()
    print(cv2.ocl.Device.getDefault().name(), hashlib.sha256(result.tobytes()).hexdigest()[:16])


if __name__ == "__main__":
    main()
