"""The transform buffer, and the poses of the sensors."""
