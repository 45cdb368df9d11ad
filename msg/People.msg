# Everyone in one depth image.
uint8 version 1
std_msgs/Header header
View view
Person[] people
