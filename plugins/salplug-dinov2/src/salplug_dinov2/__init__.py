"""The most accurate masks for salplug, from DINOv2-small and a light head."""
