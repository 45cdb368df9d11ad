# realsense2_camera
/**:
  ros__parameters:
    depth_topic: /camera/camera/depth/image_rect_raw
    rectified: true
