std_msgs/Header header
int32 count
int32 nch
int32 length
int32 data_bytes
HarkWaveVal[] src
