# As Skeletons, with the camera, gravity and the floor, for the nodes that learn from them.
uint8 version 1
std_msgs/Header header  # the sensor's frame
View view
Skeleton[] skeletons  # in view.reference_frame if view.publish_in_reference
