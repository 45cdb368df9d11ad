# Means over the latest steps. What the sensor cannot support is NaN, or an empty curve.
float32 step_time  # seconds, from the other foot's heel strike to this one's
float32 step_length  # metres
float32 stride_time  # seconds, between two heel strikes of one foot
float32 stride_length  # metres
float32 stance_share  # of the stride, from 0 to 1
float32[] hip  # flexion in radians, at even steps from one heel strike to the next
float32[] knee
