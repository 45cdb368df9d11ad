# depthai_ros_driver
/**:
  ros__parameters:
    depth_topic: /oak/stereo/image_raw
