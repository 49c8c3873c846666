"""The programs of this folder's C++ files in NumPy and PyTorch."""

from peer_server import Peer

from products import numpy_products


def torch_peer() -> Peer:
    from products import torch_products  # NumPy's Python need not have PyTorch

    return torch_products.peer()


PEERS = {"numpy": numpy_products.peer, "torch": torch_peer}
