"""The Ising scene: a lattice or a graph of spins, with its edits, experiments and files."""
