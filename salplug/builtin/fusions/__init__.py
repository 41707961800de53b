"""Fusions: from a prior and features to a map with an outline."""
