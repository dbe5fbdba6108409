"""What a `NAME=PATH` stands for: a run, weights, or a folder of outputs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import UNTRAINED, WEIGHTS
from lle_lightning.comparison.benchmark import Benchmark, dataset_titles
from lle_lightning.comparison.method import Method, Source
from lle_lightning.data.sources.pairing import Sample, fingerprint
from lle_lightning.metrics.folders import read_case
from lle_lightning.metrics.matching import find_outputs
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.reporting.caveats import code_notes
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Outcome

VALIDATED = "It was validated on {} of these images, which may have chosen its checkpoint."


def _made_by(benchmark: Benchmark) -> str:
    """gt_mean is made here, from blind outputs."""
    return "oracle" if benchmark.protocol == "oracle" else "blind"


def _use_folder(method: Method, folder: Path, benchmark: Benchmark, pattern: str | None) -> None:
    if (made := method.about.protocol) not in (benchmark.protocol, _made_by(benchmark)):
        raise UserError(
            f"The outputs of {method.name} count as {made}, and this table is {benchmark.protocol}."
            " A table holds one protocol; `protocol` in --about says how a folder was made."
        )
    method.files = find_outputs(folder, benchmark.names, pattern, method.name)
    method.is_folder = True


def _use_weights(
    method: Method, weights: str | Path, benchmark: Benchmark, network: str | None
) -> None:
    from lle_lightning.inference.enhancer import Enhancer

    method.enhancer = enhancer = Enhancer.load(weights, bfloat16=False, network=network)
    card = enhancer.card
    if not benchmark.inputs:
        raise UserError(f"To run the weights of {method.name}, give the dark images with --input.")
    if benchmark.protocol == "oracle" and not enhancer.network.takes_prior:
        raise UserError(f"{method.name} takes no prior, so it has no oracle score.")
    benchmark.refuse_overlap(method.name, card.learned_hashes, card.trained_on)
    if validated := benchmark.among(set(card.validation_hashes)):
        method.notes.append(VALIDATED.format(len(validated)))
    if list(enhancer.network.parameters()) and not card.training_hashes:
        method.notes.append(
            "Its weights do not record their training images: overlap is unchecked."
        )
    method.trained_on, method.budget = dataset_titles(card.trained_on), card.budget


def _was_scored_on(run: RunFolder, dataset: str, files: dict[str, Path], on: Benchmark) -> bool:
    """Many sets number their images alike, so names do not settle it."""
    if all(case.dark for case in on.cases):
        samples = [Sample(c.name, c.dark, c.reference) for c in on.cases if c.dark]
        return bool(fingerprint(samples) == run.read_results()["datasets"][dataset]["fingerprint"])
    case, outcome = on.cases[0], Outcome(frozenset(), dataset, run)
    for metric in "psnr", "ssim":
        if stored := outcome.per_image(_made_by(on), metric).get(files[case.name].stem):
            scores = read_case(case, {"": files[case.name]}).scores(Scorer([metric]))
            return abs((scores[""][metric] or 0) - stored) < 1e-3
    return False


def _stored_outputs(run: RunFolder, benchmark: Benchmark) -> dict[str, Path] | None:
    for dataset in run.read_results()["datasets"]:
        folder = run.enhanced(dataset, _made_by(benchmark), "any").parent
        with suppress(UserError):
            files = find_outputs(folder, benchmark.names, "{}.png")
            if _was_scored_on(run, dataset, files, benchmark):
                return files
    return None


def _add_network(method: Method, results: dict[str, Any], own: str | None) -> None:
    """To measure its cost, which the values of its weights do not change."""
    from lle_lightning.inference.enhancer import Enhancer
    from lle_lightning.inference.weights import import_network
    from lle_lightning.networks import build_network

    method.cost["parameters"] = results["parameters"]
    kind = import_network(own) if own else results["model"]
    with suppress(UserError):  # The network may be the user's own, or have changed since.
        method.enhancer = Enhancer(build_network(kind, results["network_settings"]), bfloat16=False)


def _describe_run(method: Method, results: dict[str, Any]) -> None:
    method.trained_on = dataset_titles(results["trained_on"]) or None
    method.budget = results["budget"]
    method.notes += code_notes([results])
    if results["config"]["test_split"] == "val":
        method.notes.append(VALIDATED.format("all"))


def _use_run(method: Method, run: RunFolder, benchmark: Benchmark, network: str | None) -> None:
    results = run.read_results()
    if files := _stored_outputs(run, benchmark):
        method.files = files
        _describe_run(method, results)
        _add_network(method, results, network)
    elif run.weights.exists() and benchmark.inputs:
        _use_weights(method, run.weights, benchmark, network)
        method.notes += code_notes([results], only_training=True)
    else:
        way_out = (
            "give the dark images with --input" if run.weights.exists() else "name its weights"
        )
        raise UserError(
            f"The run {run.path} holds no {_made_by(benchmark)} outputs for these images. "
            f"To make them, {way_out}."
        )
    if training := results.get("training"):
        method.budget = f"{method.budget}, {training['steps']:,} steps"


def _mind_its_run(method: Method, folder: Path) -> None:
    """A folder of a run's own outputs has a known protocol and a known history."""
    dataset = folder.resolve().parent
    run = RunFolder(dataset.parent.parent)
    if dataset.parent.name == "enhanced" and run.results.exists():
        results = run.read_results()
        method.about = method.about.model_copy(update={"protocol": folder.resolve().name})
        _describe_run(method, results)


def open_source(method: Method, source: Source, benchmark: Benchmark) -> None:
    names = sorted([*UNTRAINED, *(path.stem for path in WEIGHTS.glob("*.safetensors"))])
    run = RunFolder(path := Path(source.path).expanduser())
    if source.path in names and path.is_dir():
        raise UserError(
            f"{path} is both a model and a folder here. Write ./{path} for the folder; for the "
            "model, run this from another folder."
        )
    if run.results.exists() and run.per_image.exists():
        _use_run(method, run, benchmark, source.network)
    elif path.is_dir() and not run.weights.exists():
        _mind_its_run(method, path)
        _use_folder(method, path, benchmark, source.pattern)
    elif path.exists() or source.path in names:
        _use_weights(method, source.path, benchmark, source.network)
    else:
        raise UserError(
            f"There is no {path}. Give a folder of outputs, a run, a weights file, or one of: "
            f"{', '.join(names)}."
        )
    if source.pattern and not method.is_folder:
        raise UserError(f"--pattern is for folders of outputs, which {method.name} is not.")
