"""Readers of the user's sensor data: series, logs of events and WiFi scans."""
