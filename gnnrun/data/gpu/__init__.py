"""Working with tensors on a GPU without waiting for it."""
