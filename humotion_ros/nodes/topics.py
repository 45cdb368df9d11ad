"""The graph's own topics and frames. Relative names follow a node's namespace."""

from rclpy.qos import DurabilityPolicy, QoSProfile

PEOPLE = "humotion/people"
COMPRESSED_PEOPLE = "humotion/people/compressed"
DESCRIPTORS = "humotion/shape_descriptors"
FOREGROUND = "humotion/foreground"
LANDMARKS = "humotion/landmarks"
SKELETONS = "humotion/skeletons"
PLACED_SKELETONS = "humotion/placed_skeletons"
MARKERS = "humotion/markers"
URDF = "humotion/urdf"
ROSTERS = "/humotion/rosters"
GROUND_FRAME = "humotion_ground"
"""On the floor under the camera, with z up. Each of our /tf messages has it, which is how they are told from others."""

NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TF_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
