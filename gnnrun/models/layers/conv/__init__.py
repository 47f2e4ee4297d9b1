"""Message-passing layers that several encoders share. A layer that only one uses is in that encoder's file."""
