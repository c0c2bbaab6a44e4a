"""The log of what people were told."""
