# Any of PyG's transforms, by its name: transform.name=GDC +transform.args.self_loop_weight=1.
_target_: gnnrun.graphs.transforms.pyg.catalogue.Named
name: null
args: {}
