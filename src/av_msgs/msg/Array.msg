# One field of evidence, as an array of any shape. Internal: it may change in any release.

string name     # the field's name in the evidence's Python class, which gives its unit
string dtype    # NumPy's code for the type of the values, such as <f4
uint32[] shape  # the length of each axis
uint8[] data    # row by row
