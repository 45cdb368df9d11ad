# The shape of everyone in one depth image.
uint8 version 1
std_msgs/Header header
uint32[] tracks
float32[] values  # 48 per track, in metres: 8 rows from the top, the image's left then right, x y z
