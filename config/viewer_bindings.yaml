# What the volume viewer's six gestures control. docs/gestures.md describes the format.
version: 1
bindings:
  - {gesture: browse, topic: viewer/slice, range: [0, 1], initial: 0.5}
  - {gesture: pan_x, topic: viewer/pan_x, range: [-0.5, 0.5], initial: 0, gain: 0.5}
  - {gesture: pan_y, topic: viewer/pan_y, range: [-0.5, 0.5], initial: 0, gain: 0.5}
  - {gesture: zoom, topic: viewer/zoom, range: [1, 5]}
  - {gesture: level, topic: viewer/level, range: [0, 1], initial: 0.5, gain: 0.5}
  - {gesture: window, topic: viewer/window, range: [1, 0.02]}
