"""Find what stands out in a picture or a live video, outline it, and follow it."""
