"""The features of atoms and bonds, from RDKit's molecules."""

import contextlib
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Links, Network
from gnnrun.system.extras import require_extra

AtomFeatures = Literal["full", "basic"]
"""`basic` knows eleven elements and no stereochemistry."""
Properties = dict[str, tuple[Callable[[Any], object], tuple[object, ...]]]
"""For each property: how to read it, and the values that get a 0/1 column."""

COMMON_ELEMENTS = ("C", "N", "O", "S", "F", "Cl", "Br", "I", "P", "B", "Si")
PERIOD_STARTS = (1, 3, 11, 19, 37, 55, 87)


def _rare_element(atom: Any) -> tuple[int, int] | tuple[None, None]:
    """Its period and its place from the left in that period: two columns tell any two elements apart."""
    if atom.GetSymbol() in COMMON_ELEMENTS or not atom.GetAtomicNum():
        return None, None
    period = sum(start <= atom.GetAtomicNum() for start in PERIOD_STARTS)
    return period, atom.GetAtomicNum() - PERIOD_STARTS[period - 1] + 1


def _stereo(item: Any) -> str | None:
    """R or S for an atom, E or Z for a bond. Unlike RDKit's own tags, these do not depend on the order of the atoms."""
    return item.GetProp("_CIPCode").upper() if item.HasProp("_CIPCode") else None


BASIC_ATOM: Properties = {
    "element": (lambda atom: atom.GetSymbol(), COMMON_ELEMENTS),
    "degree": (lambda atom: atom.GetDegree(), (0, 1, 2, 3, 4)),
    "hydrogens": (lambda atom: atom.GetTotalNumHs(), (0, 1, 2, 3)),
    "charge": (lambda atom: int(np.sign(atom.GetFormalCharge())), (-1, 1)),
    "hybridisation": (lambda atom: str(atom.GetHybridization()), ("SP", "SP2", "SP3")),
    "aromatic": (lambda atom: atom.GetIsAromatic(), (True,)),
    "in ring": (lambda atom: atom.IsInRing(), (True,)),
}
BASIC_BOND: Properties = {
    "bond": (lambda bond: str(bond.GetBondType()), ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")),
    "conjugated": (lambda bond: bond.GetIsConjugated(), (True,)),
    "in ring": (lambda bond: bond.IsInRing(), (True,)),
}
FULL_ATOM: Properties = BASIC_ATOM | {
    "period": (lambda atom: _rare_element(atom)[0], tuple(range(1, 8))),
    "place in the period": (lambda atom: _rare_element(atom)[1], tuple(range(1, 33))),
    "size of the charge": (lambda atom: min(abs(atom.GetFormalCharge()), 4), (2, 3, 4)),
    "isotope": (lambda atom: bool(atom.GetIsotope()), (True,)),
    "radical": (lambda atom: bool(atom.GetNumRadicalElectrons()), (True,)),
    "chirality": (_stereo, ("R", "S")),
    # Also on the atoms, for the models that read no features of bonds.
    "double bond": (lambda atom: min(filter(None, map(_stereo, atom.GetBonds())), default=None), ("E", "Z")),
}
FULL_BOND: Properties = BASIC_BOND | {"stereo": (_stereo, ("E", "Z"))}
MOST_STEREO_STEPS = 1_250_000
"""RDKit's advice for about a second on one molecule."""


def collect(molecules: list[Any], ids: np.ndarray, features: AtomFeatures) -> Collection:
    of_atoms, of_bonds = (FULL_ATOM, FULL_BOND) if features == "full" else (BASIC_ATOM, BASIC_BOND)
    if features == "full":
        _label_stereochemistry(molecules)
    sizes = np.array([molecule.GetNumAtoms() for molecule in molecules])
    atoms = [atom for molecule in molecules for atom in molecule.GetAtoms()]
    starts = sizes.cumsum() - sizes
    bonds = [(start, bond) for start, molecule in zip(starts, molecules, strict=True) for bond in molecule.GetBonds()]
    ends = [(start + bond.GetBeginAtomIdx(), start + bond.GetEndAtomIdx()) for start, bond in bonds]
    names = tuple(f"{name}={value}" for name, (_, values) in of_atoms.items() for value in values)
    network = Network(
        ids=np.array([f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in atoms], dtype=object),
        features=ArrayFeatures(_one_hot(atoms, of_atoms), "none", names),
        links=Links(
            np.array(ends, dtype=np.int64).reshape(-1, 2).T, attr=_one_hot([bond for _, bond in bonds], of_bonds)
        ),
    )
    return Collection(ids=ids, network=network, sizes=sizes)


def _label_stereochemistry(molecules: list[Any]) -> None:
    labeler = require_extra("rdkit.Chem.rdCIPLabeler", "molecules")
    for molecule in molecules:
        with contextlib.suppress(RuntimeError):  # A cage so symmetric that it takes too long keeps RDKit's first guess.
            labeler.AssignCIPLabels(molecule, maxRecursiveIterations=MOST_STEREO_STEPS)


def _one_hot(items: list[Any], properties: Properties) -> np.ndarray:
    blocks = []
    for read, values in properties.values():
        column_of = {value: column for column, value in enumerate(values)}
        columns = np.array([column_of.get(read(item), -1) for item in items], dtype=int)
        blocks.append(columns[:, None] == np.arange(len(values)))
    return np.concatenate(blocks, axis=1).astype(np.float32)
