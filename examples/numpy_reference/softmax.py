"""The reference of softmax.json: softmax.py X.npy COLUMNS Y.npy reads the first file and writes the second."""

import sys

import numpy as np

x = np.load(sys.argv[1]).astype(np.float64).reshape(-1, int(sys.argv[2]))
powers = np.exp(x - x.max(axis=1, keepdims=True))
np.save(sys.argv[3], powers / powers.sum(axis=1, keepdims=True))
