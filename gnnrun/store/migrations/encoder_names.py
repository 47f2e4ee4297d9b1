"""What encoders called their weights in 0.1.0."""

ENCODER_RENAMES: list[tuple[str, str]] = [
    # Stacks, including those of users. Only one rename is applied to a key, so the longer patterns come first.
    (r"^encoder\.layers\.(\d+)\.aggregate\.each\.", r"encoder.blocks.\1.layer.aggregate.before_sum."),
    (r"^encoder\.layers\.(\d+)\.aggregate\.total\.", r"encoder.blocks.\1.layer.aggregate.after_sum."),
    (r"^encoder\.layers\.(\d+)\.", r"encoder.blocks.\1.layer."),
    (r"^encoder\.norms\.(\d+)\.norm\.", r"encoder.blocks.\1.norm."),
    # Stacks, SGC and GCNII.
    (r"^encoder\.entry\.", "encoder.input_projection."),
    (r"^encoder\.head\.", "encoder.output_projection."),
    # APPNP.
    (r"^encoder\.entry\.", "encoder.mlp."),
    # SGC, APPNP and GCNII.
    (r"^encoder\.norms\.(\d+)\.norm\.", r"encoder.diffusion.norms.\1."),
    # GCNII.
    (r"^encoder\.weights\.(\d+)$", r"encoder.diffusion.updates.\1.weight"),
    # Graph U-Net and GraphConvLSTM.
    (r"^encoder\.norms\.(\d+)\.norm\.", r"encoder.norms.\1."),
]
"""Each is a regular expression for a saved key, and its replacement. The first that gives a key of the model counts."""
