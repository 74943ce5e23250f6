"""From microphone samples to sound evidence."""
