"""Reading, sampling and writing pictures and video."""
