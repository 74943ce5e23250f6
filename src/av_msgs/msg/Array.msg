# An array of any shape. Internal: it may change in any release.

uint32[] shape  # the length of each axis
float32[] data  # row by row, in the unit of the field that holds it
