<?xml version="1.0"?>
<!-- The simulated pan-tilt head. Both axes pass through the origin of base_link. -->
<robot name="simulated_head">
  <material name="shell"><color rgba="0.88 0.9 0.92 1"/></material>
  <material name="dark"><color rgba="0.15 0.17 0.2 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 -0.19"/>
      <geometry><cylinder radius="0.12" length="0.04"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <link name="neck">
    <visual>
      <origin xyz="0 0 -0.1"/>
      <geometry><cylinder radius="0.03" length="0.16"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="head">
    <visual>
      <geometry><sphere radius="0.08"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.075 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.025" length="0.03"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="head_pan" type="continuous">
    <parent link="base_link"/>
    <child link="neck"/>
    <axis xyz="0 0 1"/>
    <limit velocity="1.5708" effort="1"/>
  </joint>
  <joint name="head_tilt" type="revolute">
    <parent link="neck"/>
    <child link="head"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5708" upper="1.5708" velocity="1.5708" effort="1"/>
  </joint>
</robot>
