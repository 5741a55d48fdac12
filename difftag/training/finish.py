"""From a trained network to a model file and its scores."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from difftag import devices
from difftag.config.names import SPLITS
from difftag.config.settings import Recipe
from difftag.errors import DifftagError, first_line
from difftag.evaluation.of_model import compare
from difftag.experiments.folder import RunFolder
from difftag.files import write_text
from difftag.model.archive import TAGGER, Component, ModelFile
from difftag.model.spec import ModelSpec
from difftag.nn.network import Network
from difftag.nn.storage import save_model
from difftag.predict.decoding import Decoding
from difftag.predict.predictor import Predictor
from difftag.tagging.pipeline import Pipeline
from difftag.training.components import components_for
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.precision import export
from difftag.training.tuning import choose_agreement, tuned

_LEAST_TO_RETUNE = 2000  # words of dev, below which a parent's temperatures and threshold are the better guess


def finish(
    spec: ModelSpec,
    network: Network,
    dataset: Dataset,
    folder: RunFolder,
    listener: Listener,
    stop_if_told: Callable[[], None],
) -> dict[str, Any]:
    """Tune on dev, save the model, export it, and score it as `eval` would on the device that trained it."""
    recipe, dev, device = dataset.recipe, dataset.tagged("dev"), str(network.device)
    spec = replace(spec, parameters=sum(p.numel() for p in network.dense()))
    network = network.stored(spec.architecture.int8_tables)
    if network.pretrained and spec.architecture.int8_tables:
        network.pretrained.store_table()
    if recipe.init and len(dev.words) < _LEAST_TO_RETUNE:
        spec = choose_agreement(spec, network, dataset.tagged("train"), dev)
    else:
        spec = tuned(spec, network, dataset.tagged("train"), dev)
    stop_if_told()
    components = {TAGGER: Component.of(spec.to_json(), {})}
    try:
        components |= components_for(dataset, Predictor(spec, network), listener)
    finally:  # so that no failure there, or in the export, can cost the weights
        save_model(folder.model, network, components, _shareable(recipe), None)
    stop_if_told()
    try:
        graphs, encoder, report = export(spec, network, dev, recipe.int8, listener)
    except Exception as error:
        stop_if_told()
        if devices.is_out_of_memory(error):
            raise
        raise DifftagError(
            f"the export failed: {first_line(error)}\n{folder.model} is saved all the same, and tags more slowly, "
            "through torch; --resume tries the export again"
        ) from error
    network.pretrained = encoder  # so that the file holds its weights once
    save_model(folder.model, network, components, _shareable(recipe), graphs)
    del graphs, encoder
    stop_if_told()
    with ModelFile(folder.model) as file:
        pipeline = Pipeline.load(file, device, threads=1)
    return _scores(pipeline, dataset, folder) | {
        "export": report,
        "threshold": spec.threshold,
        "agreement": bool(spec.agreement),
        "temperatures": {column.name: column.temperature for column in spec.columns},
    }


def _scores(pipeline: Pipeline, dataset: Dataset, folder: RunFolder) -> dict[str, Any]:
    """Each split's summary, and the speed. What was right in each sentence goes to the folder."""
    metrics: dict[str, Any] = {}
    counts: dict[str, dict[str, Any]] = {}
    predictor, splits = pipeline.predictor, [split for split in dataset.splits if split != "train"]
    for split in splits:
        comparison = compare(pipeline, dataset.scored(split))
        metrics[split], counts[split] = comparison.summary(), {"greedy": comparison.counts}
    seconds = sum(predictor.stopwatch.seconds[stage] for stage in ("embed", "encode", "decode"))
    for split in splits if predictor.spec.diffusion else ():
        counts[split]["sample"] = compare(pipeline, dataset.scored(split), Decoding("sample"), False).counts
    write_text(folder.counts, json.dumps(counts, separators=(",", ":"), default=lambda array: array.tolist()))
    return metrics | {"words_per_second": round(sum(len(dataset.scored(split).words) for split in splits) / seconds)}


def _shareable(recipe: Recipe) -> dict[str, Any]:
    """A recipe as plain data. Models get shared, so it names the user's files without their folders."""

    def bare(name: str | None) -> str | None:
        return PurePath(name).name if name and PurePath(name).is_absolute() else name

    data = asdict(recipe)
    data["corpus"] |= {split: list(map(bare, data["corpus"][split] or ())) for split in SPLITS} | {"url": None}
    data["distill"] |= {"teacher": bare(recipe.distill.teacher), "text": list(map(bare, recipe.distill.text))}
    data["encoder"]["pretrained"] = bare(recipe.encoder.pretrained)
    return data | {key: bare(data[key]) for key in ("vectors", "init", "entities", "word_list")}
