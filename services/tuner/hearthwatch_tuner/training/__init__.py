"""Training detectors and classifiers."""
