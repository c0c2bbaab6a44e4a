"""The REST interface and web pages, a folder per feature."""
