"""From fixations to structures: outline what was looked at, and count the looks.

The fixations are simulated: 15 viewers look near the astronaut's face, her helmet and the shuttle.
"""

import numpy as np
from skimage import data

import salplug

image = data.astronaut()[..., ::-1]
random = np.random.default_rng(0)
targets = np.repeat([(225, 115), (385, 420), (415, 170)], [75, 45, 30], axis=0)
points = targets + random.normal(0, 14, targets.shape)

result = salplug.convert(image, points=points)
columns, rows = points.astype(int).T
for structure in result.structures:
    looks = np.count_nonzero(structure.mask[rows, columns])
    print(f"structure {structure.id} at {structure.box}: {looks} of {len(points)} fixations")

salplug.imwrite("fixations.jpg", salplug.draw(image, result))
print("wrote fixations.jpg")
