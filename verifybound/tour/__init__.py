"""The built-in tour of the main job."""
