# Every setting, at its default. Copy this file and pass it as config:=PATH.
/**:
  ros__parameters:
    # How people are found and posed. auto is network. gait needs only silhouettes. (auto, network, geodesic,
    # gait)
    method: "auto"
    # An Image, compressedDepth or PointCloud2 topic. Empty for /camera/depth/image_raw, or a bag's only one.
    depth_topic: ""
    # The depth's CameraInfo. Empty for the camera_info beside depth_topic.
    info_topic: ""
    # An infrared or colour image registered to the depth, for the geodesic tracker's optical flow.
    intensity_topic: ""
    # Metres per count of 16-bit depth. (1e-05 to 0.01)
    depth_unit: 0.001
    # The depth is already undistorted: use camera_info's P and not K and D.
    rectified: false
    # The driver flips the image left to right, which would swap people's sides.
    mirrored: false
    # Metres beyond which nobody is looked for. (1 to 20)
    max_range: 7.5
    # The most people to follow; the nearest come first. (1 to 50)
    max_people: 10
    # The frame to smooth and publish people in. Empty for the depth image's.
    target_frame: ""
    # Frames with z up. The first that TF joins to the camera gives gravity and the camera's motion.
    fixed_frames: "odom map world base_footprint base_link"
    # Boxes that hold no person, such as the robot's arm: 'FRAME X Y Z SIZE_X SIZE_Y SIZE_Z', joined by ';'.
    exclude: ""
    # How sure the detector must be to propose a person. (0.05 to 0.99)
    detection_threshold: 0.6
    # For the geodesic method: learn the background, or take it as already removed. auto tells from each
    # image. (auto, learn, removed)
    background: "auto"
    # The file of save_background and load_background, loaded at start if it exists. Empty for
    # $ROS_HOME/humotion/background.npz, which is not.
    background_file: ""
    # How long a thing that is no person stays foreground after it is put down. (1 to 3600)
    background_seconds: 20.0
    # Metres beyond which neighbouring pixels are on different surfaces. (0.04 to 0.3)
    edge_length: 0.085
    # Carry limb maps along to part an arm from the body it lies against.
    optical_flow: true
    # How sure the pose network must be to confirm a proposed person. (0.05 to 0.999)
    person_threshold: 0.8
    # Report one person only, under this id. ROS4HRI tools expect five characters.
    body_id: ""
    # 0 for none; more holds a still person steadier. (0 to 4)
    smoothing: 1.0
    # Lay the body against the depth points that the geodesic tracker sends.
    fit_surface: true
