# One entry for each person whose arms are sensed, with the sensor's stamp. Empty when nobody's are.
uint8 version 1
std_msgs/Header header
bool control  # whether gestures may move their bindings now
Gesture[] gestures
