"""Follow attention on a camera, a URL or a file: python demos/live_video.py [SOURCE]"""

import sys

import salplug

source = sys.argv[1] if len(sys.argv) > 1 else 0
with salplug.VideoWriter("attention.mp4", rate=30) as writer:
    for step in salplug.stream(source, duration=10):
        writer.write(salplug.draw(step.image, step), step.time)
        for event in step.events:
            print(f"{step.time:5.2f} s  {event['event']}", step.focus or "")
print("wrote attention.mp4")
