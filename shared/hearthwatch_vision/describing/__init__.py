"""Turns a picture into a short spoken answer."""
