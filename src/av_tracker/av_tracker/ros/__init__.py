"""The ROS shell around the tracker."""
