"""The library's losses and layers as PyTorch modules. Only this part of the package needs PyTorch.

docs/pytorch.md shows them in a loop.
"""

from advgpu.torch._layers import DecoderLoss, Propagate
from advgpu.torch._node2vec import Node2Vec
from advgpu.torch._skip_gram import PairLoss, TileLoss

__all__ = ["DecoderLoss", "Node2Vec", "PairLoss", "Propagate", "TileLoss"]
