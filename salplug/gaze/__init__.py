"""From where people looked to the objects that they looked at.

`conversion` turns a map or points into structures, and `maps` reads a map from a file. `study`
gathers eye-tracker exports by stimulus; under it, `exports` reads every layout in `formats`.
`measures` counts fixations in regions, and `outlines` writes and reads regions as COCO JSON.

Nothing is imported here, so that converting a map does not load the table library.
"""
