uint8 NONE = 0
uint8 START = 1
uint8 COURSE = 2
uint8 END = 3

string body_id
string label  # empty with NONE; with END, the gesture that has just ended
uint8 phase
float32 value  # the position within the gesture, 0 to 1
float32 confidence  # 0 to 1
