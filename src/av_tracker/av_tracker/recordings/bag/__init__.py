"""ROS 1 and ROS 2 bags, read and written."""

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")
BAG_METADATA = "metadata.yaml"
