"""Finds map services (WMS and WFS), and reads their layers."""
