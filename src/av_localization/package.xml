<?xml version="1.0"?>
<package format="3">
  <name>av_localization</name>
  <version>0.1.0</version>
  <description>From microphones and a camera to evidence of where people and sounds are.</description>
  <maintainer email="avtrack@example.org">avtrack maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- What Ubuntu 24.04 lacks, or has too old, is in requirements/robot.txt. -->
  <exec_depend>audio_common_msgs</exec_depend>
  <exec_depend>av_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>portaudio19-dev</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <!-- The tests of all packages run with av_tracker. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
