<?xml version="1.0" encoding="UTF-8"?>
<!-- transport.xml for a process that stays on this machine; that file gives the reasons for what they share.
     ROS's own LOCALHOST range listens on every interface, and answers any machine that names this one as a
     static peer. Here every socket is bound to the loopback interface. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>avtrack_loopback</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>8388608</receiveBufferSize>
      <!-- Each process has a port of its own. ROS would try only the domain's first 32. -->
      <maxInitialPeersRange>${AVTRACK_PEER_PORTS}</maxInitialPeersRange>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="avtrack" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>avtrack_loopback</transport_id>
      </userTransports>
      <throughputController>
        <bytesPerPeriod>1000000000</bytesPerPeriod>
        <periodMillisecs>1000</periodMillisecs>
      </throughputController>
      <builtin>
        <!-- Giving a unicast locator switches multicast off. -->
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>

  <data_writer profile_name="avtrack" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>50000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
