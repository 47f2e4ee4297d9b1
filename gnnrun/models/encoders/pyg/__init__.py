"""Any layer or whole model of PyG as an encoder. PyG itself is imported only when one is made."""
