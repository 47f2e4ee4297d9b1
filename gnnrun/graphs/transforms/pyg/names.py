"""Which of PyG's own transforms can be a step of a run. `gnnrun list` reads it, so it imports nothing."""

OF_ANY_GRAPH = {
    "AddLaplacianEigenvectorPE": "As transform=laplacian. Needs k.",
    "AddRandomWalkPE": "As transform=random_walk. Needs walk_length.",
    "AddRemainingSelfLoops": "Adds a self-loop to each node that has none.",
    "AddSelfLoops": "Adds a self-loop to each node.",
    "Constant": "Appends a constant feature.",
    "GCNNorm": "Adds self-loops, and weighs the edges as GCN does.",
    "GDC": "Replaces the edges with the strongest of a diffusion.",
    "HalfHop": "Puts a new node on each edge, which slows messages down.",
    "LargestConnectedComponents": "Keeps the largest piece of each graph of a collection.",
    "LocalDegreeProfile": "Appends each node's degree, and statistics of its neighbours' degrees.",
    "NormalizeFeatures": "Shifts the features to be at least 0, and divides each node's by their sum.",
    "OneHotDegree": "Appends a column for each degree. Needs max_degree.",
    "RemoveDuplicatedEdges": "Merges parallel edges.",
    "RemoveIsolatedNodes": "Removes the nodes without edges from each graph of a collection.",
    "RemoveSelfLoops": "Removes the self-loops.",
    "SIGN": "Appends the features as they are after 1, 2... K hops. Needs K.",
    "TargetIndegree": "Gives each edge the degree of its target as a feature.",
    "ToUndirected": "Adds the reverse of each edge.",
    "TwoHop": "Joins the nodes that are two hops apart.",
    "VirtualNode": "As transform=virtual_node.",
}
OF_POSITIONS = {
    "Cartesian": "Gives each edge the offset between its ends as features.",
    "Center": "Moves the mean position to the origin.",
    "Distance": "Gives each edge its length as a feature.",
    "LinearTransformation": "Multiplies the positions by a matrix. Needs matrix.",
    "LocalCartesian": "As Cartesian, scaled within each neighbourhood.",
    "NormalizeRotation": "Turns the positions to their principal axes.",
    "NormalizeScale": "Centres the positions, and scales them to lie between -1 and 1.",
    "Polar": "Gives each edge its length and angle as features, in two dimensions.",
    "RandomFlip": "Mirrors the positions at random. Needs axis.",
    "RandomJitter": "Moves each position at random. Needs translate.",
    "RandomRotate": "Turns the positions at random. Needs degrees.",
    "RandomScale": "Scales the positions at random. Needs scales.",
    "RandomShear": "Shears the positions at random. Needs shear.",
    "Spherical": "Gives each edge its length and two angles as features, in three dimensions.",
}

AS_THE_DATA_SETS = "Give it to a PyG data set, as its own `transform`."
_REFUSED = {
    "splits the data, which is the job of split= and task=link. Use those.": (
        "RandomNodeSplit RandomLinkSplit NodePropertySplit"
    ),
    f"reads labels or masks, which a run's transform never gets. {AS_THE_DATA_SETS}": (
        "RemoveTrainingClasses IndexToMask MaskToIndex"
    ),
    "needs PyG's compiled extras. Use graph=knn or graph=radius.": "KNNGraph RadiusGraph",
    "needs PyG's compiled extras, which gnnrun does without. Use another transform.": "GridSampling RootedRWSubgraph",
    "changes how a graph is stored, which gnnrun decides for itself. Leave it out.": (
        "ToDevice ToSparseTensor ToDense Pad"
    ),
    f"takes a HeteroData. {AS_THE_DATA_SETS}": "AddMetaPaths AddRandomMetaPaths",
    f"works on meshes, points or images, which are not yet graphs. {AS_THE_DATA_SETS}": (
        "FaceToEdge SamplePoints GenerateMeshNormals Delaunay ToSLIC PointPairFeatures FixedPoints"
    ),
    f"makes other things the nodes, so ids would not name them. {AS_THE_DATA_SETS}": "LineGraph",
    f"fits a basis to each graph, so its columns would mean something else on new data. {AS_THE_DATA_SETS}": (
        "SVDFeatureReduction"
    ),
    "takes a mask of the missing features, and gnnrun has filled those by then. Leave it out.": "FeaturePropagation",
    "makes subgraphs that no model here reads. Use another transform.": "RootedEgoNets",
    "needs a pre-trained model, which a config cannot give. Call it from a class of your own.": "AddGPSE",
    "gives one number for the whole graph, which no model here reads. Leave it out.": "LaplacianLambdaMax",
    "is no transform of a graph. For several in turn, use transform=compose.": "BaseTransform Compose ComposeFilters",
}
REFUSED = {name: reason for reason, names in _REFUSED.items() for name in names.split()}
