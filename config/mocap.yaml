# humotion run config:=mocap.yaml. See docs/mocap.md.
/**:
  ros__parameters:
    mocap: dtrack
    dtrack_address: 127.0.0.1 # to hear a controller, this machine's address on its network
    dtrack_port: 5000
    # The ids in the stream count from 0: one less than DTrack's window shows.
    # With mocap: topics, write pelvis=/vrpn_mocap/pelvis/pose and so on.
    mocap_targets: >-
      pelvis=0 torso=1 head=2
      l_upper_arm=3 l_forearm=4 l_hand=5
      r_upper_arm=6 r_forearm=7 r_hand=8
      l_thigh=9 l_shank=10 l_foot=11
      r_thigh=12 r_shank=13 r_foot=14
