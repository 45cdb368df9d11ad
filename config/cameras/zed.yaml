# zed_wrapper
/**:
  ros__parameters:
    depth_topic: /zed/zed_node/depth/depth_registered
    rectified: true
