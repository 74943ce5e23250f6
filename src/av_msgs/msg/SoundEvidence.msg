# What one block of sound says. Directions are unit vectors in the array frame: the head frame's axes at the
# array's centre. A method fills the fields that its filter reads. Internal: it may change in any release.

std_msgs/Header header  # the centre of the block
Array spectrum          # (elevations, azimuths) within 0..1; columns run evenly from azimuth 0, rows upwards
Array microphones       # (M) 1 for each microphone that was used, 0 for a faulty one
Array snapshots         # (bins, R, used microphones x real and imaginary) whitened, of length 1
Array onsets            # (bins, R) the factor by which the power rose; negative in a steady sound, 0 for no rise
Array peaks             # (N, 3) unit vectors that most snapshots agree on, strongest first
Array votes             # (N,) snapshots for each peak beyond chance
Array voice             # (N,) probability of speech in a beam at each peak; NaN where nobody listened
Array covariance        # (bins, M, M, real and imaginary) Asoh's C, in full scale squared
Array position          # (N, 3) m, Gatica-Perez's sound positions
Array position_offset   # (N,) s from the stamp to the audio frame of each position
Array position_score    # (N,) log likelihood ratio of each position to silence
