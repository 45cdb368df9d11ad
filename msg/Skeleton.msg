string id  # the same while the person stays tracked
geometry_msgs/Pose root  # mid-hip; x forward, y left, z up
geometry_msgs/Vector3 velocity  # of the root, in metres a second
Joint[] joints
float32[] angles  # radians, in the order of joint_states
float32[] lengths  # metres: torso, neck, half_shoulders, upper_arm, forearm, half_hips, thigh, shank
