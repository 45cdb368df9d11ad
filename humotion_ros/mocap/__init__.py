"""Motion capture: skeleton calibration and fitting."""
