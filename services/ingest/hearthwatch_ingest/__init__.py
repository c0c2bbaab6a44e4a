"""Reads cameras and puts sampled frames on the frame bus."""
