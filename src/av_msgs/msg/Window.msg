# Internal: may change in any release. A square of the picture, which may reach past its edges.

float32 u     # px, the centre, rightwards from the centre of the top left pixel
float32 v     # px, downwards
float32 size  # px, the side
