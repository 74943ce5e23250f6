# What one block of sound says. Directions are unit vectors in the array frame: the head frame's axes at the
# array's centre. A method fills the fields that its filter reads. Internal: it may change in any release.

std_msgs/Header header  # the centre of the block
Array spectrum          # (elevations, azimuths) within 0..1; columns run evenly from azimuth 0, rows upwards
Array microphones       # (M) 1 for each microphone that was used, 0 for a faulty one
Array votes             # (N, 3) the direction of each time-frequency bin with a clear direct path
Array covariance        # (bins, M, M, real and imaginary) Asoh's C, in full scale squared
Array position          # (N, 3) m, Gatica-Perez's sound positions
