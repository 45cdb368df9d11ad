# azure_kinect_ros_driver. Start it with fps:=30; its default is 5.
/**:
  ros__parameters:
    depth_topic: /depth/image_raw
    intensity_topic: /ir/image_raw
