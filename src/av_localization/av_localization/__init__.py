"""From sensors to evidence: the rig, the sound stages and the sight stages."""

import os

# ONNX Runtime would store a device id and report to its maker. It reads this as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
