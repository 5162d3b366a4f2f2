"""The keywords follow the library's tables, and messages spell options as Python does."""

import pickle
from pathlib import Path
from typing import Any, get_args

import pytest

import advgpu
from advgpu import _core
from advgpu._options import DeviceOptions, ModelOptions


def test_the_type_hints_match_the_tables() -> None:
    expected: dict[str, Any] = {**DeviceOptions.__annotations__, "context_vectors": bool}
    for keyword, example, words in _core.skip_gram_options() + _core.autoencoder_options():
        expected[keyword] = expected.get(keyword, set()) | set(words) if words else type(example)
    hints = {key: set(get_args(hint)) or hint for key, hint in ModelOptions.__annotations__.items()}
    assert hints == expected


def test_an_error_lists_its_keywords() -> None:
    with pytest.raises(advgpu.OptionError, match="^lambda_ has no effect") as caught:
        advgpu.train([(0, 1), (1, 2), (2, 3)], adversary="none", lambda_=1)
    assert caught.value.options == ("lambda_",)
    assert pickle.loads(pickle.dumps(caught.value)).options == ("lambda_",)
    assert advgpu.InputError("any other").options == ()


@pytest.mark.parametrize(
    ("text", "advice", "nodes", "weight"),
    [
        ("0,1\n10,11\n11,12\n", "header=True", 3, 2),
        ("0,1\n10,11\n11,12\n", "header=False", 5, 3),
        ("a;b;1,250\n", "decimal=','", 2, 1.25),
        ("a b -1\nb c 2\n", "min_weight=0", 3, 2),
        ("a,in,b,0.5\nb,in,c,2\n", 'target_column="3"', 3, 2.5),
        (",a,b,All\na,0,2,2\nb,2,0,2\nAll,2,2,0\n", 'format="matrix"', 3, 6),
    ],
)
def test_advice_can_be_pasted_into_the_call(
    tmp_path: Path, text: str, advice: str, nodes: int, weight: float
) -> None:
    path = tmp_path / "--header"
    path.write_text(text)
    with pytest.raises(advgpu.InputError) as caught:
        advgpu.read_graph(path)
    assert str(caught.value).startswith(str(path)) and advice in str(caught.value)
    graph = advgpu.read_graph(path, **eval(f"dict({advice})"))
    assert (graph.num_nodes, graph.total_weight) == (nodes, weight)
