# What all results from one depth image share. Vectors are in the image's optical frame.
Pinhole camera
geometry_msgs/Vector3 up  # from TF, else the floor, else the top of the image
float64 camera_height  # metres above the floor; NaN where none was found
string reference_frame  # the frame that people are followed in; empty for the camera's own
geometry_msgs/Transform camera_pose  # in reference_frame
bool publish_in_reference
