"""What chemistry says about the graphs of a collection, beyond their atoms and bonds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gnnrun.errors import InputError
from gnnrun.system.extras import require_extra

if TYPE_CHECKING:
    from rdkit.Chem import Mol

MORGAN_RADIUS = 2
MORGAN_COLUMNS = 2048


@dataclass(frozen=True, eq=False)
class Molecules:
    """What is worked out from them is kept, since every run of a sweep asks again."""

    smiles: np.ndarray
    """[num_graphs]: the SMILES for each graph."""

    @cached_property
    def scaffolds(self) -> np.ndarray:
        """[num_graphs]: the Murcko scaffold as SMILES, with chirality. It is empty for a molecule without a ring."""
        murcko = require_extra("rdkit.Chem.Scaffolds.MurckoScaffold", "molecules")
        scaffolds = [murcko.MurckoScaffoldSmiles(mol=molecule, includeChirality=True) for molecule in self._parsed()]
        return np.array(scaffolds, dtype=object)

    @cached_property
    def morgan_counts(self) -> np.ndarray:
        """[num_graphs, MORGAN_COLUMNS]: how often each hashed neighbourhood of an atom occurs."""
        generators = require_extra("rdkit.Chem.rdFingerprintGenerator", "molecules")
        morgan = generators.GetMorganGenerator(radius=MORGAN_RADIUS, fpSize=MORGAN_COLUMNS)
        return np.stack([morgan.GetCountFingerprintAsNumPy(molecule).astype(np.uint16) for molecule in self._parsed()])

    def _parsed(self) -> Iterator["Mol"]:
        from rdkit import Chem, rdBase

        with rdBase.BlockLogs():
            for text in self.smiles:
                molecule = Chem.MolFromSmiles(text)
                if molecule is None:
                    raise InputError(f"This version of RDKit cannot read the data's SMILES {text!r}.")
                yield molecule
