# A head in one picture. Internal: it may change in any release.

int64 id       # stays the same while the sight stage follows this face
float64 u      # px to the right, the head's centre
float64 v      # px down, midway between crown and chin
float64 width  # px, of the face
float64 score  # the detector's confidence, within 0..1
float64 mouth  # the mouth's opening in face widths; NaN where it was not read
