# What each body is doing, with the sensor's stamp. Empty when nobody is there, or tracking stops.
uint8 version 1
std_msgs/Header header
Activity[] activities
