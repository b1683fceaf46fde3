"""Tells the trouble of a host, a worker or a proxy from that of the URLs, and puts those back."""
