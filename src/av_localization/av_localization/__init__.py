"""From sensors to evidence: the rig, the sound stages and the sight stages."""
