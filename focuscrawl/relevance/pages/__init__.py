"""Decides which pages are on a topic. It is pure: arrays in, scores out, and no database."""

VERSION = 1  # raise it when a change here gives other scores, so that stored pages are judged again
