# An upright ellipse round a head, in the camera's picture. Pixel (0, 0) is the centre of the top left pixel.
# Stable: these fields never change, so that bags stay readable.

builtin_interfaces/Time stamp  # when the picture was taken: its stamp less the rig's camera.delay_s
float64 u                      # px to the right, the head's centre
float64 v                      # px down, midway between crown and chin
float64 width                  # px
float64 height                 # px
