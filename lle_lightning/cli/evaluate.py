"""`lle evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_csv
from lle_lightning.common.terminal import say
from lle_lightning.metrics.names import FITS, LOSSY, METRICS, Fit, usable_metrics

References = Annotated[Path | None, typer.Option(help="References, paired by name.")]
Inputs = Annotated[Path | None, typer.Option("--input", help="The dark images.")]
GtMean = Annotated[
    bool, typer.Option("--gt-mean", help="First scale each image to its reference's grey mean.")
]
Metrics = Annotated[list[str] | None, typer.Option(help="Only this metric; repeatable.")]
Fitting = Annotated[
    Fit | None,
    typer.Option(help="For outputs of another size: scale them, or score the area that all share."),
]


def evaluate(
    folder: Annotated[Path, typer.Argument(help="The enhanced images.")],
    reference: References = None,
    inputs: Inputs = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    per_image: Annotated[
        Path | None, typer.Option(help="Write each image's scores to this CSV file.")
    ] = None,
    gt_mean: GtMean = False,
    metric: Metrics = None,
    pattern: Annotated[
        str | None, typer.Option(help="Which files are the outputs, such as '{}_out.png'.")
    ] = None,
    fit: Fitting = None,
) -> None:
    """Score any method's output under the suite's protocol."""
    from lle_lightning.data.sources.pairing import pair
    from lle_lightning.metrics.folders import Case, find_cases, is_lossy, progress, read_case
    from lle_lightning.metrics.matching import find_outputs
    from lle_lightning.metrics.scorer import Scorer, summarise
    from lle_lightning.runs.score_table import print_table, print_unavailable

    if gt_mean and not reference:
        raise UserError("--gt-mean needs --reference.")
    if per_image and per_image.suffix.lower() != ".csv":
        raise UserError(f"--per-image names a .csv file, unlike {per_image}.")
    names = usable_metrics(metric or [], bool(reference), bool(inputs))
    names = [name for name in names if metric or not METRICS[name].costly]
    if cases := find_cases(inputs, reference):
        files = find_outputs(folder, [case.name for case in cases], pattern)
    elif pattern or fit:
        raise UserError("--pattern and --fit need --reference or --input.")
    else:
        files = {sample.name: sample.dark for sample in pair(folder)}
        cases = list(map(Case, files))

    scorer = Scorer(names)
    print_unavailable(scorer.unavailable)
    if not scorer.measures:
        raise UserError("No metric is available. PSNR and SSIM need only --reference.")
    scores, refitted = {}, 0
    for case in progress(cases, "Scoring"):
        pictures = read_case(case, {"": files[case.name]}, fit, gt_mean)
        scores[case.name] = pictures.scores(scorer)[""]
        refitted += len(pictures.refitted)
    summaries, images = summarise(list(scores.values())), len(cases)
    protocol = "gt_mean" if gt_mean else "as given"
    if lossy := sum(map(is_lossy, files.values())):
        say(f"{lossy} of {images} outputs {LOSSY}", "yellow")
    if fit and refitted:
        say(f"{refitted} of {images} outputs {FITS[fit]}", "yellow")
    rows = [{"image": name, "file": files[name].name} | own for name, own in scores.items()]
    if per_image:
        cells = ([*row.values(), protocol] for row in rows)
        write_csv(per_image, [*rows[0], "protocol"], cells)
    if not as_json:
        print_table(str(folder), {folder.resolve().name: (images, {protocol: summaries})})
        return
    counts = {name: summary["count"] for name, summary in summaries.items()}
    result = {name: summaries[name]["mean"] if name in summaries else None for name in METRICS} | {
        "count": min(filter(None, counts.values()), default=0),
        "images": images,
        "partial": {name: f"{n} of {images}" for name, n in counts.items() if n < images},
        "protocol": protocol,
        "lossy": lossy,
        "refitted": refitted,
        "scores": summaries,
        "unavailable": scorer.unavailable,
        "per_image": rows,
    }
    print(json.dumps(result, indent=2))
