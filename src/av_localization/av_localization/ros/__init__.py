"""The ROS shell around the sound and sight stages."""
