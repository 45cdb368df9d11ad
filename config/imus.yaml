# The IMUs that are worn. Copy this, keep the parts that you have, and pass it as imus:=PATH.
# Named imus.yaml and put in a folder of IMU files, it says which file is which.
#
# Parts: pelvis, torso, head, and l_ or r_ with shoulder, upper_arm, forearm, hand, thigh, shank or foot.
version: 1
imus:
  l_upper_arm:  # with nothing more, its topic is /imu/l_upper_arm/data
  l_forearm:
  l_shank:
  r_upper_arm: /imu/r_upper_arm/data  # a topic, or a piece of a file's name such as 00B421E6
  r_forearm: /imu/r_forearm/data
  r_shank:
    source: /imu/r_shank/data
    delay: 0.0  # seconds by which its stamps are later than the movement
    acceleration_unit: auto  # or m/s2, g, mg
    rate_unit: auto  # or rad/s, deg/s
    orientation: auto  # vqf disregards the sensor's own
    mounting: z right  # where a level axis points while the wearer stands: forward, back, left or right
