"""Answers that arrive without a key: signed links, and Twilio's callbacks."""
