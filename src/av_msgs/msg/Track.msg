# One target: a person, a loudspeaker or any other source of sound.
# The frame is that of the enclosing message's header. Directions are seen from the array's centre, along that
# frame's axes (REP-103). A value that is not known is NaN. Read a probability as yes from 0.5 up.
# Stable: these fields never change, so that bags stay readable.

uint32 id                        # stays the same for as long as the target is followed

float64 azimuth                  # rad, counter-clockwise from x, within [-pi, pi]
float64 elevation                # rad, up from the horizontal
float64 azimuth_std              # rad, one standard deviation
float64 elevation_std            # rad, one standard deviation
geometry_msgs/Vector3 direction  # azimuth and elevation as a unit vector

float64 distance                 # m from the array's centre; NaN until known, as are the next three
float64 distance_std             # m, one standard deviation
geometry_msgs/Point position     # m from the frame's origin
float64[9] covariance            # m^2, of the position, row by row

float64 p_exists                 # probability that there is a target here at all
float64 p_sounding               # probability that it makes a sound now
float64 p_human                  # probability that it is a person
float64 p_speech                 # probability that a person is speaking there now
bool seen                        # whether the camera has had a look, so that p_human rests on more than sound
