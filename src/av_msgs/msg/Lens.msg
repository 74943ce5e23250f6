# A pinhole with OpenCV's distortion. Pixel (0, 0) is the centre of the top left pixel.
# Internal: it may change in any release.

uint32 width          # px
uint32 height         # px
float64 fx            # px, the focal length across
float64 fy            # px, the focal length down
float64 cx            # px, the principal point across
float64 cy            # px, the principal point down
float64[] distortion  # OpenCV's coefficients, or none
uint8 turns           # quarter turns, anticlockwise, from the camera's own picture to this upright one
