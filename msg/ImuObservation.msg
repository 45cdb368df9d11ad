# What all body-worn IMUs say at one time. Each array holds the sensors one after another, in the order of parts.
uint8 version 1
std_msgs/Header header
string[] parts  # where each is worn, such as r_forearm
bool[] live  # false while a sensor has dropped out; its values then mean nothing
float64[] tilts  # 3 each: up, in the sensor's frame. Pitch and roll with no heading, wrap-around or gimbal lock
float64[] rates  # 3 each: radians a second, in the sensor's frame
float64[] accelerations  # 3 each: specific force in the sensor's frame, 9.81 m/s2 upward at rest
float64[] orientations  # 9 each, row by row: from the sensor to a world with z up and a heading of its own
float64[] segments  # 9 each: from the body model's link to one shared world with z up. Empty until calibrated
float64[] errors  # 1 each: radians by which a segment is expected to be off; infinite for a sensor not calibrated
uint32 revision  # changes whenever the segments' headings are set anew
