"""Node embeddings, on a GPU or the CPU.

    vectors = advgpu.train(advgpu.read_graph("edges.tsv"), dim=64).vectors

Row i of every array belongs to the node `graph.names[i]`.
"""

from advgpu import _core, kernels
from advgpu._checkpoint import Checkpoint, Explanation, Influence
from advgpu._convert import as_graph, from_edge_index, from_edges, from_networkx, from_scipy
from advgpu._core import (
    CudaInfo,
    DeviceError,
    Encoder,
    Error,
    FileFeatures,
    InputError,
    OptionError,
    OutOfMemory,
    OutputError,
    TrainingError,
    cuda_info,
)
from advgpu._evaluate import (
    ClassScores,
    ClusterScores,
    LinkExamples,
    LinkScores,
    Split,
    evaluate_classes,
    evaluate_clusters,
    evaluate_links,
    split_edges,
)
from advgpu._files import (
    read_encoder,
    read_graph,
    read_graph_and_features,
    read_labels,
    read_pairs,
    read_vectors,
    write_vectors,
)
from advgpu._graph import Graph, generate_planted
from advgpu._labels import Labels
from advgpu._predict import (
    HeldOutRecall,
    LinkPredictor,
    Ranking,
    RankScores,
    evaluate_ranking,
    predict,
)
from advgpu._queries import Neighbors, neighbors, walks
from advgpu._report import layout, write_report
from advgpu._train import CheckpointError, MemoryNeed, Model, embed, memory_needed, train

__version__: str = _core.version

__all__ = [
    "Checkpoint",
    "CheckpointError",
    "ClassScores",
    "ClusterScores",
    "CudaInfo",
    "DeviceError",
    "Encoder",
    "Error",
    "Explanation",
    "FileFeatures",
    "Graph",
    "HeldOutRecall",
    "Influence",
    "InputError",
    "Labels",
    "LinkExamples",
    "LinkPredictor",
    "LinkScores",
    "MemoryNeed",
    "Model",
    "Neighbors",
    "OptionError",
    "OutOfMemory",
    "OutputError",
    "RankScores",
    "Ranking",
    "Split",
    "TrainingError",
    "as_graph",
    "cuda_info",
    "embed",
    "evaluate_classes",
    "evaluate_clusters",
    "evaluate_links",
    "evaluate_ranking",
    "from_edge_index",
    "from_edges",
    "from_networkx",
    "from_scipy",
    "generate_planted",
    "kernels",
    "layout",
    "memory_needed",
    "neighbors",
    "predict",
    "read_encoder",
    "read_graph",
    "read_graph_and_features",
    "read_labels",
    "read_pairs",
    "read_vectors",
    "split_edges",
    "train",
    "walks",
    "write_report",
    "write_vectors",
]
