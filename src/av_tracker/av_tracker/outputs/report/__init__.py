"""One HTML page that holds everything and fetches nothing: video, voices, who spoke when, and faults."""
