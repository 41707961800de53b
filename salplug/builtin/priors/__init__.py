"""Priors: where something may be."""
