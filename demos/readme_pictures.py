"""Makes the README's picture and animation from scikit-image's public-domain photos."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

import salplug
from salplug import demo

FOLDER = Path(__file__).parent.parent / "docs" / "images"
detector, peer = salplug.create(), cv2.saliency.StaticSaliencyFineGrained.create()

rows = []
for rgb in (data.astronaut()[:384], data.coffee()[:, 30:563]):
    image = cv2.resize(rgb[..., ::-1], (320, 240), interpolation=cv2.INTER_AREA)
    result = detector.detect(image)
    maps = [cv2.convertScaleAbs(peer.computeSaliency(image)[1], alpha=255)]
    maps.append(salplug.render(result, "map"))
    greys = [cv2.cvtColor(values, cv2.COLOR_GRAY2BGR) for values in maps]
    rows.append(np.hstack([image, *greys, salplug.draw(image, detector.search(image, 3))]))
titles = np.full((30, 1280, 3), 24, np.uint8)
for column, title in enumerate(["photo", "cv2.saliency", "salplug", "salplug search"]):
    where = (320 * column + 8, 21)
    cv2.putText(titles, title, where, cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 1, cv2.LINE_AA)
salplug.imwrite(FOLDER / "stills.jpg", np.vstack([titles, *rows]))

stream, frames = detector.stream(), []
for time, image, _ in demo.clip(3, 20):
    frames.append(Image.fromarray(salplug.draw(image, stream.push(image, time))[..., ::-1]))
frames[0].save(FOLDER / "attention.webp", save_all=True, append_images=frames[1:], duration=50)
