"""The package gives the command's results, to the byte."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import advgpu


def flags(options: dict[str, Any]) -> str:
    words = {key.rstrip("_").replace("_", "-"): value for key, value in options.items()}
    return " ".join(
        f"--{key}" if value is True else f"--no-{key}" if value is False else f"--{key} {value}"
        for key, value in words.items()
    )


def write_features() -> Any:
    features = (np.random.default_rng(1).random((200, 30)) < 0.1).astype(np.float32)
    np.save("features.npy", features)
    return features


@pytest.mark.parametrize(
    "options",
    [
        {"dim": 64, "smoothing": 0.1},
        {"p": 0.5, "q": 2, "window": 3, "negatives": 2, "radius": 0.1, "raw": True},
        {"restart": 0.1, "length": 20, "batch": 8, "rate": 0.1, "lambda_": 0.5, "seed": 2**40},
        {"model": "line1", "adversary": "random", "epochs": 3, "clean_epochs": 2, "epsilon": 0.3},
        {"model": "vgae", "final_rate": 0.001, "epochs": 30, "decoder": "sampled", "decay": 0.001},
        {"model": "rwr-gae", "preset": "paper", "hidden": 8, "walks": 5, "context_table": False},
    ],
)
def test_training_matches_the_command(command: Any, options: Any) -> None:
    report = command(f"train edges.tsv -o out.npy {flags(options)}")
    model = advgpu.train(advgpu.read_graph("edges.tsv"), **options)
    names, vectors = advgpu.read_vectors("out.npy")
    assert model.names == names and model.vectors.tobytes() == vectors.tobytes()
    assert [e["loss"] for e in model.history] == [e["loss"] for e in report["history"]]
    again = advgpu.train("edges.tsv", threads=1, **model.options)
    assert again.vectors.tobytes() == vectors.tobytes()


def test_vectors_are_an_ordinary_array_over_the_librarys_memory() -> None:
    source = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 33 - node)
    source.add_node("alone")
    model = advgpu.train(source, dim=10, context_vectors=True, keep_on_device=True, device="cpu")
    assert model.names == list(source) and not model.vector("alone").any()
    assert np.shares_memory(model.vector(33), model.vectors[0])
    assert model.context_vectors is not None and model.context_vectors.shape == (35, 10)
    vectors = model.vectors
    del model
    assert type(vectors) is np.ndarray and vectors.dtype == np.float32
    assert vectors.flags.c_contiguous and vectors.flags.writeable and not vectors.flags.owndata
    assert np.allclose(np.linalg.norm(vectors[:-1], axis=1), 1)
    assert np.shares_memory(np.from_dlpack(vectors), vectors)


@pytest.mark.skipif(bool(advgpu.cuda_info().problem), reason="there is no GPU")
def test_results_stay_on_the_gpu_if_asked() -> None:
    torch = pytest.importorskip("torch")
    graph, _ = advgpu.generate_planted()
    kept, copied = (advgpu.train(graph, keep_on_device=keep).vectors for keep in (True, False))
    tensor = torch.from_dlpack(kept)
    assert tensor.is_cuda and np.array_equal(tensor.cpu(), copied)
    assert np.array_equal(advgpu.neighbors(kept).rows, advgpu.neighbors(copied).rows)
    walks = torch.from_dlpack(advgpu.walks(graph, keep_on_device=True))
    assert walks.is_cuda and np.array_equal(walks.cpu(), advgpu.walks(graph))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dimensions": 8}, "dimensions is not an option"),
        ({"dim": -1}, "dim cannot be -1"),
        ({"dim": 8.5}, "dim cannot be 8.5"),
        ({"dim": 2000}, "1024"),
        ({"model": "gcn"}, "one of deepwalk.*rwr-vgae"),
        ({"adversary": "fgsm"}, "one of advt"),
        ({"device": "cuda:x"}, "cuda:N"),
        ({"device": "cuda:99"}, "cannot use CUDA"),
        ({"hidden": 8}, "hidden is not an option of deepwalk"),
        ({"model": "gae", "p": 2}, "p is not an option of an autoencoder"),
        ({"features": np.eye(5)}, "need a model"),
        ({"model": "gae", "init": "run.model"}, "init is not an option"),
        ({"init": "run.model", "checkpoint": "./run.model"}, "would replace init"),
        ({"directed": True}, "give it to from_edges"),
        ({"freeze": True}, "freeze"),
        ({"resume": True}, "need a checkpoint"),
    ],
)
def test_an_option_that_would_be_ignored_or_wrapped_is_refused(options: Any, cause: str) -> None:
    with pytest.raises(advgpu.OptionError, match=cause):
        advgpu.train(nx.path_graph(5), **options)


def test_options_may_be_numpy_scalars_or_none() -> None:
    options: Any = {
        "dim": np.int64(8),
        "q": np.float32(2),
        "raw": np.True_,
        "p": None,
        "plus": True,
    }
    resolved = advgpu.train(nx.karate_club_graph(), **options).options
    assert [resolved[key] for key in ("dim", "q", "raw", "plus")] == [8, 2, True, True]


def test_a_grown_graph_starts_from_earlier_vectors(command: Any) -> None:
    earlier = advgpu.train(nx.cycle_graph(range(150, 0, -1)), dim=12, checkpoint="run.model")
    assert np.array_equal(advgpu.Checkpoint("run.model").vectors, earlier.vectors)
    earlier.save("earlier.txt")
    forms: list[tuple[Any, str]] = [
        (earlier, "earlier.txt"),
        ((earlier.names, earlier.vectors), "earlier.txt"),
        (Path("run.model"), "run.model"),
    ]
    for init, path in forms:
        command(f"train edges.tsv -o out.npy --init {path} --freeze")
        grown = advgpu.train("edges.tsv", init=init, freeze=True)
        assert np.array_equal(grown.vectors, np.load("out.npy"))
        assert np.array_equal(grown.vector("7"), earlier.vector(7))
    with pytest.raises(advgpu.InputError):
        advgpu.train("edges.tsv", init=(earlier.names[1:], earlier.vectors))
    unnamed = advgpu.train(earlier.graph, init=earlier.vectors, epochs=1)
    assert np.array_equal(
        unnamed.vectors, advgpu.train(earlier.graph, init=earlier, epochs=1).vectors
    )
    with pytest.raises(advgpu.InputError, match="150 rows for 200 nodes"):
        advgpu.train("edges.tsv", init=earlier.vectors)


def test_a_warm_start_counts_the_nodes_that_it_kept_and_dropped() -> None:
    earlier = advgpu.train(nx.path_graph(10), dim=4)
    later = advgpu.train(nx.path_graph(range(3, 20)), init=earlier)
    assert (later.warm_nodes, later.dropped_nodes, earlier.warm_nodes) == (7, 3, 0)


@pytest.mark.parametrize("model", ["deepwalk", "gae"])
def test_weights_are_balanced_or_taken_as_given(command: Any, model: Any) -> None:
    edges = np.loadtxt("edges.tsv", int)
    np.savetxt("heavy.tsv", np.column_stack([edges, np.arange(len(edges)) ** 2 + 1]), "%d")
    command(f"train heavy.tsv -o out.npy --model {model} --epochs 2 --weights as-given")
    given = advgpu.train("heavy.tsv", model=model, epochs=2, weights="as-given")
    assert np.array_equal(given.vectors, np.load("out.npy"))
    balanced = advgpu.train("heavy.tsv", model=model, epochs=2)
    assert balanced.options["weights"] == "balanced"
    assert not np.array_equal(balanced.vectors, given.vectors)
    with pytest.raises(advgpu.OptionError, match="give it to from_edges"):
        advgpu.train(edges, weights=np.ones(len(edges)))  # type: ignore[arg-type]


def test_memory_can_be_asked_for_beforehand() -> None:
    tables = 8 * 10**7 * 64
    need = advgpu.memory_needed(10**7, 10**8, dim=64, device="cpu")
    assert tables <= need.working < 2 * tables and need.host >= tables / 2
    both = advgpu.memory_needed(10**7, 10**8, dim=64, device="cpu", context_vectors=True)
    assert both.host == need.host + tables / 2
    narrow, wide = (
        advgpu.memory_needed(10**6, 10**7, model="gae", feature_columns=columns).working
        for columns in (10, 1000)
    )
    assert narrow < wide


def test_autoencoders_take_features_in_every_form(command: Any) -> None:
    array = write_features()
    command(
        "train edges.tsv -o out.npy --model gae --epochs 5 --features features.npy --checkpoint e"
    )
    expected = np.load("out.npy")
    graph, from_file = advgpu.read_graph_and_features("edges.tsv", "features.npy")
    for features in (from_file, sp.coo_array(array), np.asfortranarray(array, float)):
        model = advgpu.train(graph, model="gae", epochs=5, features=features)
        # Dense and sparse sums round differently, which turns axes of nearly equal length.
        assert np.allclose(model.vectors @ model.vectors.T, expected @ expected.T, atol=1e-5)
    assert model.encoder is not None
    model.encoder.save("own.model")
    for path, trained in (("e", expected), ("own.model", model.vectors)):
        vectors = advgpu.embed(advgpu.read_encoder(path), graph, array)
        assert np.allclose(vectors, trained, atol=1e-5)
    with pytest.raises(advgpu.InputError, match="other nodes"):
        advgpu.train(nx.path_graph(range(1, 201)), model="gae", features=from_file)


def test_an_autoencoder_takes_the_features_of_pygs_data() -> None:
    graph, _ = advgpu.generate_planted(nodes=50, communities=2)
    ends, x = graph.edges().T, np.random.default_rng(1).random((50, 4))
    data = SimpleNamespace(edge_index=np.hstack([ends, ends[::-1]]), num_nodes=50, x=x)
    model = advgpu.train(data, model="gae", epochs=3)
    assert np.array_equal(model.vectors, advgpu.train(graph, features=x, **model.options).vectors)
    assert model.encoder is not None
    assert np.allclose(advgpu.embed(model.encoder, data), model.vectors, atol=1e-5)
    featureless: Any = advgpu.train(advgpu.as_graph(data), model="gae", epochs=3).encoder
    with pytest.raises(advgpu.InputError, match="an Encoder is needed"):
        advgpu.embed(featureless, data)


def test_an_autoencoder_resumes_from_its_checkpoint(tmp_path: Path) -> None:
    def stop(fraction: float, loss: float | None) -> None:
        raise KeyboardInterrupt

    graph, _ = advgpu.generate_planted(nodes=100, communities=2)
    options: Any = {"model": "rwr-vgae", "epochs": 30, "checkpoint": tmp_path / "run.model"}
    with pytest.raises(KeyboardInterrupt):
        advgpu.train(graph, progress=stop, **options)
    with pytest.raises(advgpu.InputError, match="seed"):
        advgpu.train(graph, resume=True, seed=99, **options)
    resumed = advgpu.train(graph, resume=True, **options)
    whole = advgpu.train(graph, model="rwr-vgae", epochs=30)
    assert np.array_equal(resumed.vectors, whole.vectors)
    assert [e["loss"] for e in resumed.history] == [e["loss"] for e in whole.history]
    fractions: list[float] = []
    again = advgpu.train(
        graph, resume=True, progress=lambda done, _: fractions.append(done), **options
    )
    assert set(fractions) == {1} and np.array_equal(again.vectors, whole.vectors)


def test_no_output_replaces_an_input(command: Any) -> None:
    write_features()
    Path("edges.tsv").rename("edges.names.txt")
    Path("link.tsv").symlink_to("edges.names.txt")
    with pytest.raises(advgpu.OptionError, match="would replace a graph"):
        advgpu.train("link.tsv", checkpoint="link.tsv")
    graph, features = advgpu.read_graph_and_features("link.tsv", "features.npy")
    advgpu.read_labels("labels.tsv", graph.names)
    model = advgpu.train(graph, model="gae", features=features, epochs=1, checkpoint="run.model")
    assert model.encoder is not None
    writers: list[Any] = [
        model.save,
        model.encoder.save,
        lambda path: advgpu.train(graph, checkpoint=path),
        lambda path: advgpu.write_vectors(path, model.names, model.vectors),
        lambda path: advgpu.write_report(path, model.names, model.vectors),
    ]
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for write in writers:
        for path in ("link.tsv", "./edges.names.txt", "edges.npy", "features.npy", "labels.tsv"):
            with pytest.raises(advgpu.OptionError, match="would replace"):
                write(path)
    with pytest.raises(advgpu.OptionError, match="would replace a model"):
        writers[-1]("run.model")
    assert before == {path: path.read_bytes() for path in Path().iterdir()}

    model.save("out.txt")
    advgpu.write_vectors("out.txt", *advgpu.read_vectors("out.txt"))
    with pytest.raises(advgpu.OptionError, match="would replace init"):
        advgpu.train(graph, init="out.txt", epochs=1).save("out.txt")


def test_splits_validation_and_link_scores(command: Any) -> None:
    command("split edges.tsv -o . --test 0.2 --valid 0.1 --seed 3")
    graph = advgpu.read_graph("edges.tsv")
    split = advgpu.split_edges(graph, test=0.2, valid=0.1, seed=3)
    assert np.array_equal(split.test.edges, advgpu.read_pairs("test-pos.tsv", graph.names))
    assert np.array_equal(split.valid.non_edges, advgpu.read_pairs("valid-neg.tsv", graph.names))
    model = advgpu.train(split.train, model="gae", valid=split.valid, patience=5)
    best = model.history[model.epoch - 1]["validation_auc"]
    assert advgpu.evaluate_links(model.vectors, split.valid).auc == pytest.approx(best, abs=0.01)
    model.save("out.txt")
    expected = command("eval link out.txt test-pos.tsv test-neg.tsv")
    scores = advgpu.evaluate_links(model.vectors, split.test)
    assert scores == pytest.approx((expected["auc"], expected["ap"]))
    fit = (split.train.edges(), split.train_non_edges)
    expected = command("eval link out.txt test-pos.tsv test-neg.tsv --fit train.tsv train-neg.tsv")
    fitted = advgpu.evaluate_links(model.vectors, split.test, fit=fit)
    assert fitted.auc == pytest.approx(expected["auc"]) and fitted != scores
    assert advgpu.evaluate_links(model, split) == scores
    assert advgpu.evaluate_links(model, split, fit=split) == fitted


def test_class_and_cluster_scores(command: Any) -> None:
    model = advgpu.train("edges.tsv", dim=4, epochs=2)
    model.save("out.txt")
    labels = advgpu.read_labels("labels.tsv", model.names)
    scores = advgpu.evaluate_classes(model.vectors, labels, ratio=0.3, repeats=2)
    (expected,) = command("eval classify out.txt labels.tsv --ratio 0.3 --repeats 2")["results"]
    assert scores._asdict() == pytest.approx(expected)
    clusters = advgpu.evaluate_clusters(model.vectors, labels, starts=2)._asdict()
    expected = command("eval cluster out.txt labels.tsv --starts 2")
    assert clusters == pytest.approx({key: expected[key] for key in clusters})

    column = np.array(labels.classes)
    flat = column.ravel()
    for form in (
        column,
        flat,
        flat.astype(str),
        [{c} for c in flat],
        sp.csr_array(np.eye(4)[flat]),
        np.eye(4, dtype=int)[flat].tolist(),
        list(np.eye(4, dtype=bool)[flat]),
    ):
        assert advgpu.evaluate_classes(model.vectors, form, ratio=0.3, repeats=2) == scores
    partial = [
        advgpu.evaluate_classes(model.vectors, [absent] * 50 + list(flat[50:]))
        for absent in (None, np.nan, [])
    ]
    assert partial[0] == partial[1] == partial[2]
    table = [None] * 50 + np.eye(4)[flat[50:]].tolist()
    assert advgpu.evaluate_classes(model.vectors, table) == partial[0]
    with pytest.raises(advgpu.InputError, match="zeros and ones"):
        advgpu.evaluate_classes(model.vectors, (2 * np.eye(4)[flat]).tolist())
    by_node = list(enumerate(flat))
    for doubtful in (flat - 1, flat / 7, by_node, dict(by_node), flat[1:], np.tile(column, 2)):
        with pytest.raises(advgpu.InputError):
            advgpu.evaluate_classes(model.vectors, doubtful)


def test_walks(command: Any) -> None:
    command("walk edges.tsv -o walks.txt --q 2 --restart 0.1 --seed 4")
    walks = advgpu.walks("edges.tsv", q=2, restart=0.1, seed=4)
    assert np.array_equal(walks, np.loadtxt("walks.txt", int))
    chain = nx.path_graph(3, nx.DiGraph)
    found = advgpu.walks(chain, starts=[1, 0], walks_per_node=2, length=3)
    assert found.tolist() == [[1, 2, -1], [0, 1, 2]] * 2
    assert advgpu.walks(chain, starts=[]).shape == (0, 40)
    for walks_per_node in (2**24, 2**31):
        with pytest.raises(advgpu.OutOfMemory, match="by 65536 numbers"):
            advgpu.walks(chain, starts=[0] * 2**16, walks_per_node=walks_per_node, length=2**16)
    # More than one piece.
    long = advgpu.walks(nx.complete_graph(7), starts=[6, 2, 4], walks_per_node=86, length=2**16)
    assert long[:, 0].tolist() == [6, 2, 4] * 86
    assert len({walk.tobytes() for walk in long[:, 100:200]}) == len(long)


def test_neighbors() -> None:
    vectors = np.random.default_rng(1).normal(size=(50, 12))[:, ::2]
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    found = advgpu.neighbors(vectors, k=3, metric="l2")
    assert np.array_equal(found.rows, distances.argsort(axis=1)[:, 1:4])
    assert np.allclose(found.distances, np.sort(distances, axis=1)[:, 1:4], atol=1e-5)
    assert np.array_equal(
        advgpu.neighbors(vectors, [9, 2], k=3, metric="l2").rows, found.rows[[9, 2]]
    )
    assert advgpu.neighbors(vectors[:2], 0, k=2).rows.tolist() == [[1, -1]]
    fractions: list[float] = []
    advgpu.neighbors(vectors, progress=lambda fraction, _: fractions.append(fraction))
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert advgpu.neighbors(vectors, []).rows.shape == (0, 10)
    with pytest.raises(advgpu.InputError, match="-1 is not from 0 to 49"):
        advgpu.neighbors(vectors, [-1])
    with pytest.raises(advgpu.InputError, match="not a vector"):
        advgpu.neighbors(vectors, vectors[0])


@pytest.mark.parametrize("metric", ["cosine", "l2"])
def test_a_node_without_edges_has_no_neighbors_and_is_none(metric: Any) -> None:
    vectors = np.zeros((5000, 2))
    vectors[[1, 4999]] = [[1, 0], [-1, 0]]
    found = advgpu.neighbors(vectors, [0, 1, 4999, 4998], k=2, metric=metric)
    assert found.rows.tolist() == [[-1, -1], [4999, -1], [1, -1], [-1, -1]]


def test_a_checkpoint_scores_and_explains(command: Any) -> None:
    source = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 40 - node)
    nx.set_edge_attributes(source, 1, "weight")
    model = advgpu.train(source, adversary="iadvt", dim=6, raw=True, checkpoint="run.model")
    checkpoint = advgpu.Checkpoint("run.model")
    assert checkpoint.finished and checkpoint.names == list(map(str, source))
    assert (checkpoint.options, checkpoint.history) == (model.options, model.history)
    targets, contexts = checkpoint.targets, checkpoint.contexts
    assert np.array_equal(targets, model.vectors)
    products = (targets[0] @ contexts[5] + targets[5] @ contexts[0]) / 2
    degrees = np.diff(model.graph.csr()[0])
    score = pytest.approx(
        [products + 0.75 * np.log(degrees[[0, 5]] / degrees.max()).sum()], abs=1e-5
    )
    assert checkpoint.score(rows=[[0, 5]]) == score
    for names in ([("40", "35")], [(40, 35)], np.array([[40, 35]])):
        assert checkpoint.score(names) == score
    with pytest.raises(advgpu.InputError, match="rows="):
        checkpoint.score(model.graph.edges())
    expected = command("explain run.model --node 38")["neighbors"]
    assert checkpoint.explain("38") == checkpoint.explain(38)
    assert [i._asdict() for i in checkpoint.explain("38").as_target] == [
        pytest.approx(influence) for influence in expected
    ]


@pytest.mark.parametrize("ending", ["txt", "bin", "tsv", "csv", "npy", "npz"])
def test_vector_files_round_trip(tmp_path: Path, ending: str) -> None:
    path, vectors = tmp_path / f"out.{ending}", np.array([[0.1, 2], [3, 4]], np.float32)
    advgpu.write_vectors(path, ["Zoë", 7], vectors)
    names, found = advgpu.read_vectors(path)
    assert names == ["Zoë", "7"] and np.array_equal(found, vectors)
    with pytest.raises(advgpu.InputError, match="several nodes '7'"):
        advgpu.write_vectors(path, ["7", 7], vectors)
    with pytest.raises(OSError, match="absent"):
        advgpu.write_vectors(tmp_path / "absent" / path.name, names, vectors)


def test_the_map_and_the_page(command: Any) -> None:
    model = advgpu.train("edges.tsv", dim=8, checkpoint="run.model")
    model.save("out.txt")
    command(
        "report out.txt -o expected.html --labels labels.tsv --checkpoint run.model --title T "
        "--coordinates points.npy"
    )
    assert np.array_equal(advgpu.layout(model.vectors), np.load("points.npy"))
    labels = advgpu.read_labels("labels.tsv", model.names)
    for run in (advgpu.Checkpoint("run.model"), "run.model"):
        advgpu.write_report(
            "page.html", model.names, model.vectors, labels=labels, checkpoint=run, title="T"
        )
        assert Path("page.html").read_bytes() == Path("expected.html").read_bytes()
