<?xml version="1.0"?>
<robot name="human_alice">
  <material name="l_colour">
    <color rgba="0.95 0.55 0.15 1" />
  </material>
  <material name="r_colour">
    <color rgba="0.2 0.55 0.95 1" />
  </material>
  <material name="colour">
    <color rgba="0.8 0.8 0.82 1" />
  </material>
  <link name="body_alice" />
  <link name="waist_alice" />
  <link name="lumbar_bend_alice" />
  <link name="lumbar_alice">
    <visual>
      <origin xyz="0.0172 -0.05504 0.023261" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.10922" length="0.252551" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 -0.05504 -0.103014" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.11352" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 -0.05504 0.149537" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.10492" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 0.05504 0.023261" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.10922" length="0.252551" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 0.05504 -0.103014" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.11352" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 0.05504 0.149537" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.10492" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 0 0.023261" rpy="0 0 0" />
      <geometry>
        <box size="0.21844 0.11008 0.252551" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 0 -0.103014" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.10922" length="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.0172 0 0.149537" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.10922" length="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
  </link>
  <link name="spine_bend_alice" />
  <link name="spine_alice" />
  <link name="chest_bend_alice" />
  <link name="chest_alice">
    <visual>
      <origin xyz="0.02064 -0.05504 -0.037661" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.11008" length="0.101907" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 -0.05504 -0.088614" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 -0.05504 0.013292" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 0.05504 -0.037661" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.11008" length="0.101907" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 0.05504 -0.088614" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 0.05504 0.013292" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 0 -0.037661" rpy="0 0 0" />
      <geometry>
        <box size="0.22016 0.11008 0.101907" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 0 -0.088614" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.11008" length="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.02064 0 0.013292" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.11008" length="0.11008" />
      </geometry>
      <material name="colour" />
    </visual>
  </link>
  <link name="torso_lean_alice" />
  <link name="torso_alice">
    <visual>
      <origin xyz="0 0 0.094153" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.05848" length="0.112983" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0 0 0.037661" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0602" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0 0 0.150644" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05676" />
      </geometry>
      <material name="colour" />
    </visual>
  </link>
  <link name="neck_turn_alice" />
  <link name="neck_alice">
    <visual>
      <origin xyz="0.017818 0 0.118976" rpy="0 0.120263 0" />
      <geometry>
        <cylinder radius="0.08686" length="0.039018" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.015477 0 0.099608" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.08686" />
      </geometry>
      <material name="colour" />
    </visual>
    <visual>
      <origin xyz="0.020158 0 0.138345" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09288" />
      </geometry>
      <material name="colour" />
    </visual>
  </link>
  <link name="head_alice" />
  <link name="nose_alice" />
  <link name="l_clavicle_alice">
    <visual>
      <origin xyz="-0.00516 0.082083 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.06278" length="0.132896" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00516 0.015635 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0688" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00516 0.148531 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.059641" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_shoulder_swing_alice" />
  <link name="l_shoulder_raise_alice" />
  <link name="l_shoulder_alice">
    <visual>
      <origin xyz="0 0 -0.13072" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.04988" length="0.26144" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05504" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.26144" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.047386" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_elbow_alice">
    <visual>
      <origin xyz="0 0 -0.11782" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.03784" length="0.23564" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04472" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.23564" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.035948" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_wrist_alice">
    <visual>
      <origin xyz="0 0 -0.08483" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.03268" length="0.106038" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.031811" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0344" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.137849" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.031046" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_hand_alice" />
  <link name="l_pelvis_alice" />
  <link name="l_hip_flex_alice" />
  <link name="l_hip_abduct_alice" />
  <link name="l_hip_alice">
    <visual>
      <origin xyz="0.00344 0 -0.209496" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.07482" length="0.379088" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0.00344 0 -0.019952" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.08944" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0.00344 0 -0.39904" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.071079" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_knee_alice">
    <visual>
      <origin xyz="-0.00344 0 -0.2107" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.05246" length="0.4214" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00344 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.06192" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00344 0 -0.4214" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.049837" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_ankle_alice">
    <visual>
      <origin xyz="0.085966 0 -0.030341" rpy="0 1.91009 0" />
      <geometry>
        <cylinder radius="0.04128" length="0.151938" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0.014328 0 -0.005057" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04644" />
      </geometry>
      <material name="l_colour" />
    </visual>
    <visual>
      <origin xyz="0.157604 0 -0.055625" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.039216" />
      </geometry>
      <material name="l_colour" />
    </visual>
  </link>
  <link name="l_toe_alice" />
  <link name="r_clavicle_alice">
    <visual>
      <origin xyz="-0.00516 -0.082083 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.06278" length="0.132896" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00516 -0.015635 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0688" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00516 -0.148531 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.059641" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_shoulder_swing_alice" />
  <link name="r_shoulder_raise_alice" />
  <link name="r_shoulder_alice">
    <visual>
      <origin xyz="0 0 -0.13072" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.04988" length="0.26144" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05504" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.26144" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.047386" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_elbow_alice">
    <visual>
      <origin xyz="0 0 -0.11782" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.03784" length="0.23564" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04472" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.23564" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.035948" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_wrist_alice">
    <visual>
      <origin xyz="0 0 -0.08483" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.03268" length="0.106038" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.031811" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0344" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0 0 -0.137849" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.031046" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_hand_alice" />
  <link name="r_pelvis_alice" />
  <link name="r_hip_flex_alice" />
  <link name="r_hip_abduct_alice" />
  <link name="r_hip_alice">
    <visual>
      <origin xyz="0.00344 0 -0.209496" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.07482" length="0.379088" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0.00344 0 -0.019952" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.08944" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0.00344 0 -0.39904" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.071079" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_knee_alice">
    <visual>
      <origin xyz="-0.00344 0 -0.2107" rpy="0 3.14159 0" />
      <geometry>
        <cylinder radius="0.05246" length="0.4214" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00344 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.06192" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="-0.00344 0 -0.4214" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.049837" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_ankle_alice">
    <visual>
      <origin xyz="0.085966 0 -0.030341" rpy="0 1.91009 0" />
      <geometry>
        <cylinder radius="0.04128" length="0.151938" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0.014328 0 -0.005057" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04644" />
      </geometry>
      <material name="r_colour" />
    </visual>
    <visual>
      <origin xyz="0.157604 0 -0.055625" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.039216" />
      </geometry>
      <material name="r_colour" />
    </visual>
  </link>
  <link name="r_toe_alice" />
  <joint name="waist_twist_alice" type="revolute">
    <parent link="body_alice" />
    <child link="waist_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.488692" upper="0.488692" effort="100" velocity="30" />
  </joint>
  <joint name="lumbar_bend_alice" type="revolute">
    <parent link="waist_alice" />
    <child link="lumbar_bend_alice" />
    <origin xyz="0 0 0.110768" />
    <axis xyz="0 1 0" />
    <limit lower="-0.349066" upper="0.610865" effort="100" velocity="30" />
  </joint>
  <joint name="lumbar_lean_alice" type="revolute">
    <parent link="lumbar_bend_alice" />
    <child link="lumbar_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.383972" upper="0.383972" effort="100" velocity="30" />
  </joint>
  <joint name="spine_bend_alice" type="revolute">
    <parent link="lumbar_alice" />
    <child link="spine_bend_alice" />
    <origin xyz="0 0 0.166152" />
    <axis xyz="0 1 0" />
    <limit lower="-0.349066" upper="0.610865" effort="100" velocity="30" />
  </joint>
  <joint name="spine_twist_alice" type="revolute">
    <parent link="spine_bend_alice" />
    <child link="spine_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.488692" upper="0.488692" effort="100" velocity="30" />
  </joint>
  <joint name="chest_bend_alice" type="revolute">
    <parent link="spine_alice" />
    <child link="chest_bend_alice" />
    <origin xyz="0 0 0.094153" />
    <axis xyz="0 1 0" />
    <limit lower="-0.349066" upper="0.610865" effort="100" velocity="30" />
  </joint>
  <joint name="chest_lean_alice" type="revolute">
    <parent link="chest_bend_alice" />
    <child link="chest_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.383972" upper="0.383972" effort="100" velocity="30" />
  </joint>
  <joint name="torso_lean_alice" type="revolute">
    <parent link="chest_alice" />
    <child link="torso_lean_alice" />
    <origin xyz="0 0 0.088614" />
    <axis xyz="1 0 0" />
    <limit lower="-0.383972" upper="0.383972" effort="100" velocity="30" />
  </joint>
  <joint name="torso_twist_alice" type="revolute">
    <parent link="torso_lean_alice" />
    <child link="torso_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.488692" upper="0.488692" effort="100" velocity="30" />
  </joint>
  <joint name="neck_turn_alice" type="revolute">
    <parent link="torso_alice" />
    <child link="neck_turn_alice" />
    <origin xyz="0 0 0.094153" />
    <axis xyz="0 0 1" />
    <limit lower="-1.48353" upper="1.48353" effort="100" velocity="30" />
  </joint>
  <joint name="neck_nod_alice" type="revolute">
    <parent link="neck_turn_alice" />
    <child link="neck_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.872665" upper="1.0472" effort="100" velocity="30" />
  </joint>
  <joint name="head_mount_alice" type="fixed">
    <parent link="neck_alice" />
    <child link="head_alice" />
    <origin xyz="0.016718 0 0.138345" />
  </joint>
  <joint name="nose_mount_alice" type="fixed">
    <parent link="head_alice" />
    <child link="nose_alice" />
    <origin xyz="0.107276 0 -0.019505" />
  </joint>
  <joint name="l_clavicle_shrug_alice" type="revolute">
    <parent link="torso_alice" />
    <child link="l_clavicle_alice" />
    <origin xyz="0.013898 0.017372 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.261799" upper="0.698132" effort="100" velocity="30" />
  </joint>
  <joint name="l_shoulder_swing_alice" type="revolute">
    <parent link="l_clavicle_alice" />
    <child link="l_shoulder_swing_alice" />
    <origin xyz="0 0.156348 0" />
    <axis xyz="0.601778 -0.651926 -0.461363" />
    <limit lower="-1.13446" upper="3.49066" effort="100" velocity="30" />
  </joint>
  <joint name="l_shoulder_raise_alice" type="revolute">
    <parent link="l_shoulder_swing_alice" />
    <child link="l_shoulder_raise_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0.734803 0.67828 0" />
    <limit lower="-0.872665" upper="1.74533" effort="100" velocity="30" />
  </joint>
  <joint name="l_shoulder_twist_alice" type="revolute">
    <parent link="l_shoulder_raise_alice" />
    <child link="l_shoulder_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.0944" upper="3.31613" effort="100" velocity="30" />
  </joint>
  <joint name="l_elbow_flex_alice" type="revolute">
    <parent link="l_shoulder_alice" />
    <child link="l_elbow_alice" />
    <origin xyz="0 0 -0.26144" />
    <axis xyz="0 -1 0" />
    <limit lower="0" upper="2.70526" effort="100" velocity="30" />
  </joint>
  <joint name="l_wrist_flex_alice" type="revolute">
    <parent link="l_elbow_alice" />
    <child link="l_wrist_alice" />
    <origin xyz="0 0 -0.23564" />
    <axis xyz="1 0 0" />
    <limit lower="-1.22173" upper="1.22173" effort="100" velocity="30" />
  </joint>
  <joint name="l_hand_mount_alice" type="fixed">
    <parent link="l_wrist_alice" />
    <child link="l_hand_alice" />
    <origin xyz="0 0 -0.106038" />
  </joint>
  <joint name="l_pelvis_hike_alice" type="revolute">
    <parent link="body_alice" />
    <child link="l_pelvis_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.174533" upper="0.174533" effort="100" velocity="30" />
  </joint>
  <joint name="l_hip_flex_alice" type="revolute">
    <parent link="l_pelvis_alice" />
    <child link="l_hip_flex_alice" />
    <origin xyz="0 0.10664 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.785398" upper="2.61799" effort="100" velocity="30" />
  </joint>
  <joint name="l_hip_abduct_alice" type="revolute">
    <parent link="l_hip_flex_alice" />
    <child link="l_hip_abduct_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.610865" upper="1.309" effort="100" velocity="30" />
  </joint>
  <joint name="l_hip_twist_alice" type="revolute">
    <parent link="l_hip_abduct_alice" />
    <child link="l_hip_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.872665" upper="1.39626" effort="100" velocity="30" />
  </joint>
  <joint name="l_knee_flex_alice" type="revolute">
    <parent link="l_hip_alice" />
    <child link="l_knee_alice" />
    <origin xyz="0 0 -0.39904" />
    <axis xyz="0 1 0" />
    <limit lower="-0.05236" upper="2.79253" effort="100" velocity="30" />
  </joint>
  <joint name="l_ankle_flex_alice" type="revolute">
    <parent link="l_knee_alice" />
    <child link="l_ankle_alice" />
    <origin xyz="0 0 -0.4214" />
    <axis xyz="0 1 0" />
    <limit lower="-0.698132" upper="1.13446" effort="100" velocity="30" />
  </joint>
  <joint name="l_toe_mount_alice" type="fixed">
    <parent link="l_ankle_alice" />
    <child link="l_toe_alice" />
    <origin xyz="0.143276 0 -0.050568" />
  </joint>
  <joint name="r_clavicle_shrug_alice" type="revolute">
    <parent link="torso_alice" />
    <child link="r_clavicle_alice" />
    <origin xyz="0.013898 -0.017372 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.261799" upper="0.698132" effort="100" velocity="30" />
  </joint>
  <joint name="r_shoulder_swing_alice" type="revolute">
    <parent link="r_clavicle_alice" />
    <child link="r_shoulder_swing_alice" />
    <origin xyz="0 -0.156348 0" />
    <axis xyz="-0.601778 -0.651926 0.461363" />
    <limit lower="-1.13446" upper="3.49066" effort="100" velocity="30" />
  </joint>
  <joint name="r_shoulder_raise_alice" type="revolute">
    <parent link="r_shoulder_swing_alice" />
    <child link="r_shoulder_raise_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="-0.734803 0.67828 0" />
    <limit lower="-0.872665" upper="1.74533" effort="100" velocity="30" />
  </joint>
  <joint name="r_shoulder_twist_alice" type="revolute">
    <parent link="r_shoulder_raise_alice" />
    <child link="r_shoulder_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-2.0944" upper="3.31613" effort="100" velocity="30" />
  </joint>
  <joint name="r_elbow_flex_alice" type="revolute">
    <parent link="r_shoulder_alice" />
    <child link="r_elbow_alice" />
    <origin xyz="0 0 -0.26144" />
    <axis xyz="0 -1 0" />
    <limit lower="0" upper="2.70526" effort="100" velocity="30" />
  </joint>
  <joint name="r_wrist_flex_alice" type="revolute">
    <parent link="r_elbow_alice" />
    <child link="r_wrist_alice" />
    <origin xyz="0 0 -0.23564" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.22173" upper="1.22173" effort="100" velocity="30" />
  </joint>
  <joint name="r_hand_mount_alice" type="fixed">
    <parent link="r_wrist_alice" />
    <child link="r_hand_alice" />
    <origin xyz="0 0 -0.106038" />
  </joint>
  <joint name="r_pelvis_hike_alice" type="revolute">
    <parent link="body_alice" />
    <child link="r_pelvis_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.174533" upper="0.174533" effort="100" velocity="30" />
  </joint>
  <joint name="r_hip_flex_alice" type="revolute">
    <parent link="r_pelvis_alice" />
    <child link="r_hip_flex_alice" />
    <origin xyz="0 -0.10664 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.785398" upper="2.61799" effort="100" velocity="30" />
  </joint>
  <joint name="r_hip_abduct_alice" type="revolute">
    <parent link="r_hip_flex_alice" />
    <child link="r_hip_abduct_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.610865" upper="1.309" effort="100" velocity="30" />
  </joint>
  <joint name="r_hip_twist_alice" type="revolute">
    <parent link="r_hip_abduct_alice" />
    <child link="r_hip_alice" />
    <origin xyz="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.872665" upper="1.39626" effort="100" velocity="30" />
  </joint>
  <joint name="r_knee_flex_alice" type="revolute">
    <parent link="r_hip_alice" />
    <child link="r_knee_alice" />
    <origin xyz="0 0 -0.39904" />
    <axis xyz="0 1 0" />
    <limit lower="-0.05236" upper="2.79253" effort="100" velocity="30" />
  </joint>
  <joint name="r_ankle_flex_alice" type="revolute">
    <parent link="r_knee_alice" />
    <child link="r_ankle_alice" />
    <origin xyz="0 0 -0.4214" />
    <axis xyz="0 1 0" />
    <limit lower="-0.698132" upper="1.13446" effort="100" velocity="30" />
  </joint>
  <joint name="r_toe_mount_alice" type="fixed">
    <parent link="r_ankle_alice" />
    <child link="r_toe_alice" />
    <origin xyz="0.143276 0 -0.050568" />
  </joint>
</robot>
