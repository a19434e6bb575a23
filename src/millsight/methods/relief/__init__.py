"""ReliefF: weigh each column by how well it tells near rows of different classes apart."""
