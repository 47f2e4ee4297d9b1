"""What tasks called the weights of their heads in 0.1.0."""

HEAD_RENAMES: list[tuple[str, str]] = [
    # task=node, without and with a norm in front.
    (r"^task\.head\.(weight|bias)$", r"task.head.linear.\1"),
    (r"^task\.head\.0\.", "task.head.norm."),
    (r"^task\.head\.1\.", "task.head.linear."),
    # task=edge
    (r"^task\.head\.", "task.head.decoder."),
    # The tasks on samples.
    (r"^task\.head\.", "task.head.mlp."),
    (r"^task\.sensors_learned\.", "task.head.sensor_inputs."),
    # The tasks without labels.
    (r"^task\.slope\.", "task.head.activation."),
    (r"^task\.project\.", "task.contrast.project."),
    # What moved from the task into its head, and kept its name.
    (r"^task\.", "task.head."),
]
"""Each is a regular expression for a saved key, and its replacement."""
