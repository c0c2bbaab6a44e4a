"""Where a home stands now, and the stream that keeps a page up to date."""
