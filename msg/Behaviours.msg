# Everyone in one image, with its stamp. Empty when nobody is there, or tracking stops.
uint8 version 1
std_msgs/Header header
Behaviour[] behaviours
