# Something that happened to one person, reported once. This is no medical device: falls can be missed.
string FALL = fall
string ON_FLOOR = on_floor
string GOT_UP = got_up

uint8 version 1
std_msgs/Header header  # when it was decided, and the skeletons' frame
string body_id
string kind
geometry_msgs/Point position  # of the mid-hip, where it was last seen
bool in_view  # false for a fall at whose end the person was lost
