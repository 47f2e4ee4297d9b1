"""Computing on each edge, quickly and in little memory. Attention and learned messages are built on this."""
