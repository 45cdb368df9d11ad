# One person's walk, sent at each heel strike. What the sensor cannot support is NaN.
uint8 version 1
std_msgs/Header header
string body_id
FootEvent[] events  # since this person's last message
uint32 steps  # how many the means are taken over
float32 cadence  # steps a minute
float32 speed  # metres a second
LegMeasures both
LegMeasures left
LegMeasures right
# Left minus right, over their mean. 0 is symmetric.
float32 step_time_asymmetry
float32 step_length_asymmetry
float32 stance_asymmetry
