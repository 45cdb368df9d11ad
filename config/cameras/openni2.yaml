# openni2_camera
/**:
  ros__parameters:
    depth_topic: /camera/depth/image_raw
