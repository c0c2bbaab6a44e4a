"""The web pages: templates, and the styles and modules that they load as they are."""
