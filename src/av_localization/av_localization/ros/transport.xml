<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>avtrack_udp</transport_id>
      <type>UDPv4</type>
      <!-- Room for a few plain pictures. The kernel grants at most net.core.rmem_max. -->
      <receiveBufferSize>8388608</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>

  <!-- Receive by UDP alone. Shared memory is too small for a picture, and after a kill the senders go on
       writing to the dead process's port, which its successor reuses, until a watchdog notices. -->
  <participant profile_name="avtrack" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>avtrack_udp</transport_id>
      </userTransports>
      <!-- ROS adds shared memory again for discovery on localhost, so only this address is given out. -->
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <!-- No real limit, but it moves discovery to a thread of its own. Otherwise a new process announces
           itself before it listens, misses the peers' only answer, and waits up to 3 s for their next round. -->
      <throughputController>
        <bytesPerPeriod>1000000000</bytesPerPeriod>
        <periodMillisecs>1000</periodMillisecs>
      </throughputController>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.max_message_size</name>
            <value>${AVTRACK_PACKET_BYTES}</value>
          </property>
        </properties>
      </propertiesPolicy>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>

  <!-- After a loss, a reliable topic stands still until the next heartbeat: by default, for up to 3 s. -->
  <data_writer profile_name="avtrack" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>50000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
