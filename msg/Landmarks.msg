# Where a tracker places some of the body's points on one person. All lengths are metres.
uint32 track
string[] names  # as in Joint
float64[] points  # x y z for each name, in the optical frame
float64[] errors  # the distance from the truth to be expected
float64[] insets  # how far behind each point the joint's centre lies
bool[] seen
float64[] lengths  # as in Skeleton; empty if the fit should learn them
Pinhole patch_camera  # the person's surface, upright; 0 by 0 if not sent
float64 patch_roll  # radians about the optical axis, from the patch to the camera
uint16[] patch  # millimetres; 0 is free space and 1 is unknown
