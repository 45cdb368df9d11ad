string name  # such as l_wrist; left and right are the person's own
geometry_msgs/Point position  # the centre, inside the body
float32 confidence  # the chance that it is within 10 cm of there
bool seen  # false if hidden or out of view, and so inferred
