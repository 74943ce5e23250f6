"""What a run leaves behind: tables, pictures, video and sound."""
