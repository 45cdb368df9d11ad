"""3D skeletons from a depth camera."""
