"""The shape of the code, and the files that are generated from it."""

import ast
import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent

# A module may import only from its own layer and those after it.
LAYERS = [
    "__main__",
    "cli",
    "training",
    "evaluation experiments",
    "tagging",
    "nn",
    "predict",
    "model",
    "corpus",
    "columns formats",
    "tokenizer lemmatizer",
    "text",
    "diffusion",
    "crf",
    "config",
    "files",
    "arrays devices errors __init__",
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


def imports():
    """Pairs of a part of the package and the dotted name of something that it imports."""
    for path in (ROOT / "difftag").rglob("*.py"):
        part = path.relative_to(ROOT / "difftag").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and part != "__init__":
                module = [node.module] if isinstance(node, ast.ImportFrom) else []
                yield from ((part, ".".join([*module, alias.name]).split(".")) for alias in node.names)


def test_imports_point_down():
    own = [(part, name[1]) for part, name in imports() if name[0] == "difftag" and name[1] != "__version__"]
    assert len(own) > 100
    assert [(part, used) for part, used in own if DEPTH[used] < DEPTH[part]] == []


def test_libraries_stay_in_their_layers():
    def users(*libraries):
        return {part for part, name in imports() if name[0] in libraries}

    assert users("typer", "rich") == {"cli"}
    assert users("torch") == {"nn", "training", "devices", "crf"}


def test_the_completions_are_up_to_date():
    for name, text in runpy.run_path(str(ROOT / "completions/generate.py"))["scripts"]().items():
        assert (ROOT / "completions" / name).read_text() == text, "run python completions/generate.py"
