# The labels that need no training. Each is empty when none applies, or the tracker is unsure.
string body_id
string posture  # standing, sitting, crouching or lying
string basic_activity  # still, walking, sitting_down, standing_up, bending, waving or hand_raised
float32 confidence  # of the joints that the labels rest on, from 0 to 1
