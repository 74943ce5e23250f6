<?xml version="1.0"?>
<package format="3">
  <name>av_tracker</name>
  <version>0.1.0</version>
  <description>Tracks who is speaking, where and when, and tells people from loudspeakers.</description>
  <maintainer email="avtrack@example.org">avtrack maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- What Ubuntu 24.04 lacks, or has too old, is in requirements/robot.txt. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>audio_common_msgs</exec_depend>
  <exec_depend>av_localization</exec_depend>
  <exec_depend>av_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>hri_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- What rosdep has no key for is in requirements/develop.txt. -->
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-matplotlib</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rcl_interfaces</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
