"""Rebuilds the bundled network and the head of the DINOv2 plugin. See docs/model.md."""
