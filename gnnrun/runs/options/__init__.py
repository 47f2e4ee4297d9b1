"""From the sections of a config to objects, with every option checked."""
