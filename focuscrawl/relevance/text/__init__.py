"""Turns Chinese and English text into weighted terms."""
