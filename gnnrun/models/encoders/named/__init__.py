"""The architectures that papers compare against, under the names that those use."""
