"""Saved models beside the line: the HTTP service, MQTT and the live page."""
