# One person, cut from a depth image.
uint32 track  # the same while they stay in view
float32 score  # 0 while they are only looked for where they should be
geometry_msgs/Point centre
Pinhole camera  # of the three images below
uint16[] depth  # millimetres, row by row; 0 is invalid
uint8[] mask  # one bit a pixel, highest bit first; set on the person
uint8[] intensity  # empty without a registered infrared or colour image
