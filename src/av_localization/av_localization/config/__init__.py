"""Settings, the rig, and the files that users write them in."""
