"""Body-worn IMUs: orientation, synchronising and calibration."""
