"""What the tasks on many small graphs share: whole graphs, windows of a recording, and WiFi scans."""
