"""Every use of another package's private parts: a module for each, with a test that guards it."""
