"""Generated people, rooms and sensors, for the demo, the tests and training."""
