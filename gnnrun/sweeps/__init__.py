"""Many runs: sweeps, searches, and the processes that do them."""
