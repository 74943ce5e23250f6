"""Accuracy and CPU cost, measured. Run it as `python -m bench`."""
