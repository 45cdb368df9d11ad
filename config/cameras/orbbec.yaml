# orbbec_camera. If its depth is mirrored, add mirrored:=true.
/**:
  ros__parameters:
    depth_topic: /camera/depth/image_raw
