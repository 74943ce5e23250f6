# Who is here. The list is whole: everyone who has arrived or returned, and has not left.
# Stable: these fields never change, so that bags stay readable.

std_msgs/Header header      # the moment described, and the tracking frame
geometry_msgs/Point origin  # m, in the header's frame: the array's centre, from which directions are seen
Person[] people             # in order of their ids
