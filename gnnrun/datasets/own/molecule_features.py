"""RDKit's molecules as graphs: atoms are nodes and bonds are links, both with features of 0 and 1."""

import bisect
import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Links, Network

if TYPE_CHECKING:
    from rdkit.Chem import Atom, Bond, Mol

Molecule: TypeAlias = "Mol"
AtomFeatures = Literal["full", "basic"]
"""`basic` knows eleven elements and no stereochemistry."""

COMMON_ELEMENTS = ("C", "N", "O", "S", "F", "Cl", "Br", "I", "P", "B", "Si")
PERIOD_STARTS = (1, 3, 11, 19, 37, 55, 87)
"""The atomic number of the first element in each row of the periodic table."""
MOST_STEREO_STEPS = 1_250_000
"""RDKit's advice for about a second on one molecule."""


class Property(NamedTuple):
    """Something known of an atom or a bond. Each of `values` gets a column, and any other value is zero in all."""

    name: str
    read: Callable[[Any], object]
    values: Sequence[object]


def _rare_period(atom: "Atom") -> int | None:
    """With `_rare_place`, it tells any two elements apart in far fewer columns than one for each."""
    is_wildcard = atom.GetAtomicNum() == 0
    if is_wildcard or atom.GetSymbol() in COMMON_ELEMENTS:
        return None
    return bisect.bisect_right(PERIOD_STARTS, atom.GetAtomicNum())


def _rare_place(atom: "Atom") -> int | None:
    """The element's place in its period, counted from 1 at the left."""
    period = _rare_period(atom)
    if period is None:
        return None
    return atom.GetAtomicNum() - PERIOD_STARTS[period - 1] + 1


def _stereo(item: "Atom | Bond") -> str | None:
    """R or S for an atom, E or Z for a bond. Unlike RDKit's own tags, these do not depend on the order of the atoms."""
    # The underscore is part of a documented key for GetProp, under which RDKit's labeller leaves its result.
    return item.GetProp("_CIPCode").upper() if item.HasProp("_CIPCode") else None


def _double_bond_stereo(atom: "Atom") -> str | None:
    """E or Z is also put on a bond's atoms, for the models that read no features of bonds."""
    codes = [_stereo(bond) for bond in atom.GetBonds()]
    return min((code for code in codes if code), default=None)


BASIC_ATOM = (
    Property("element", lambda atom: atom.GetSymbol(), COMMON_ELEMENTS),
    Property("degree", lambda atom: atom.GetDegree(), range(5)),
    Property("hydrogens", lambda atom: atom.GetTotalNumHs(), range(4)),
    Property("charge", lambda atom: int(np.sign(atom.GetFormalCharge())), (-1, 1)),
    Property("hybridisation", lambda atom: str(atom.GetHybridization()), ("SP", "SP2", "SP3")),
    Property("aromatic", lambda atom: atom.GetIsAromatic(), (True,)),
    Property("in ring", lambda atom: atom.IsInRing(), (True,)),
)
FULL_ATOM = (
    *BASIC_ATOM,
    Property("period", _rare_period, range(1, 8)),
    Property("place in the period", _rare_place, range(1, 33)),
    Property("size of the charge", lambda atom: min(abs(atom.GetFormalCharge()), 4), (2, 3, 4)),
    Property("isotope", lambda atom: bool(atom.GetIsotope()), (True,)),
    Property("radical", lambda atom: bool(atom.GetNumRadicalElectrons()), (True,)),
    Property("chirality", _stereo, ("R", "S")),
    Property("double bond", _double_bond_stereo, ("E", "Z")),
)
BASIC_BOND = (
    Property("bond", lambda bond: str(bond.GetBondType()), ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")),
    Property("conjugated", lambda bond: bond.GetIsConjugated(), (True,)),
    Property("in ring", lambda bond: bond.IsInRing(), (True,)),
)
FULL_BOND = (*BASIC_BOND, Property("stereo", _stereo, ("E", "Z")))


def molecule_graphs(molecules: list[Molecule], ids: np.ndarray, features: AtomFeatures) -> Collection:
    """A graph for each molecule, without labels. With `full`, the molecules gain RDKit's stereo labels."""
    if features == "full":
        _label_stereochemistry(molecules)
    atom_properties = FULL_ATOM if features == "full" else BASIC_ATOM
    bond_properties = FULL_BOND if features == "full" else BASIC_BOND

    atoms: list[Atom] = []
    bonds: list[Bond] = []
    ends = []
    for molecule in molecules:
        first_atom = len(atoms)
        # RDKit's own sequences of atoms and bonds take several times longer to go through.
        atoms += map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
        for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
            bonds.append(bond)
            ends.append((first_atom + bond.GetBeginAtomIdx(), first_atom + bond.GetEndAtomIdx()))

    edge_index = np.array(ends, dtype=np.int64).reshape(-1, 2).T
    network = Network(
        ids=np.array([f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in atoms], dtype=object),
        features=ArrayFeatures(_one_hot(atoms, atom_properties), "none", _column_names(atom_properties)),
        links=Links(edge_index, attr=_one_hot(bonds, bond_properties)),
    )
    return Collection(ids=ids, network=network, sizes=np.array([molecule.GetNumAtoms() for molecule in molecules]))


def _label_stereochemistry(molecules: list[Molecule]) -> None:
    from rdkit.Chem import rdCIPLabeler

    for molecule in molecules:
        with contextlib.suppress(RuntimeError):  # A cage so symmetric that it takes too long keeps RDKit's first guess.
            rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=MOST_STEREO_STEPS)


def _column_names(properties: Sequence[Property]) -> tuple[str, ...]:
    return tuple(f"{name}={value}" for name, _, values in properties for value in values)


def _one_hot(items: Sequence["Atom | Bond"], properties: Sequence[Property]) -> np.ndarray:
    """float32 [items, columns]"""
    blocks = []
    for _, read, values in properties:
        column_of_value = {value: column for column, value in enumerate(values)}
        column_of_item = np.array([column_of_value.get(read(item), -1) for item in items], dtype=int)
        blocks.append(column_of_item[:, None] == np.arange(len(values)))
    return np.concatenate(blocks, axis=1).astype(np.float32)
