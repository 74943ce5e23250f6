"""Accuracy and CPU cost, measured. Run it as `python -m bench`."""

import os

# Every cost is that of one thread. Set before NumPy loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
