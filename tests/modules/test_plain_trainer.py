"""The modules and the DataModule, with nothing but Lightning around them."""

import pytest
import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch.utils.data import DataLoader, TensorDataset

from lle_lightning import LowLightData, PrioriDCEModule, ZLENModule
from lle_lightning.common.files import read_csv
from lle_lightning.common.records import parameters_of
from lle_lightning.data.synthesis.photo_samples import PhotoMix
from lle_lightning.metrics.image_scores import ImageScores
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.modules import PhotoModule, SupervisedModule
from lle_lightning.networks import network_class
from lle_lightning.training.assembly import module_of, network_of
from lle_lightning.training.config import compose_job
from tests.fakes import options


def trainer(tmp_path, **arguments):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
    return Trainer(default_root_dir=tmp_path, **quiet | arguments)


class Shown(Callback):
    def __init__(self):
        self.epochs, self.workers = [], set()

    def on_train_epoch_start(self, trainer, module):
        self.epochs.append([])

    def on_train_batch_start(self, trainer, module, batch, index):
        self.epochs[-1] += [round(image.mean().item(), 5) for image in batch[1]]
        workers = getattr(trainer.train_dataloader._iterator, "_workers", [])
        self.workers |= {worker.pid for worker in workers}


@pytest.mark.parametrize("kind", [PrioriDCEModule, ZLENModule])
def test_it_fits_validates_tests_and_predicts_and_callbacks_see_the_scores(kind, tmp_path):
    module, data, shown = kind(width=4), LowLightData("lolv1", batch_size=2), Shown()
    best = ModelCheckpoint(monitor="val/blind/psnr", mode="max")
    stop = EarlyStopping("val/score", min_delta=100, patience=2, mode="max")
    fitter = trainer(
        tmp_path, max_epochs=9, callbacks=[shown, best, stop], logger=CSVLogger(tmp_path)
    )
    fitter.fit(module, data)
    assert [len(set(epoch)) for epoch in shown.epochs] == [9, 9, 9]
    assert len({tuple(epoch) for epoch in shown.epochs}) == 3
    rows = read_csv(tmp_path / "lightning_logs/version_0/metrics.csv")
    logged = [float(row["val/blind/psnr"]) for row in rows if row["val/blind/psnr"]]
    assert best.best_model_score == pytest.approx(max(logged))
    again = kind.load_from_checkpoint(best.best_model_path)
    assert fitter.validate(again, data)[0]["val/blind/psnr"] == pytest.approx(max(logged))
    (scores,), outputs = fitter.test(module, data), fitter.predict(module, data)
    own = ImageScores(["psnr"])
    for output, case in zip(outputs, data.test_dataloader()[0], strict=True):
        own.update(output, case.reference)
    assert scores["test/lolv1/blind/psnr"] == pytest.approx(own.compute()["psnr"].item())


def test_workers_outlive_an_epoch_and_show_what_one_process_would(tmp_path):
    seen = []
    for workers in 0, 1:
        data = LowLightData("lolv1", steps_per_epoch=2, num_workers=workers)
        reloading = {"reload_dataloaders_every_n_epochs": 1, "limit_val_batches": 0}
        fitter = trainer(tmp_path, max_steps=5, callbacks=[shown := Shown()], **reloading)
        fitter.fit(PrioriDCEModule(width=4), data)
        seen.append(shown.epochs)
    assert seen[0] == seen[1]
    assert ([len(epoch) for epoch in seen[0]], len(shown.workers)) == ([2, 2, 1], 1)


def test_any_module_trains_on_any_loader_of_pairs(tmp_path):
    bright = torch.rand(8, 3, 16, 16)
    pairs = DataLoader(TensorDataset(bright / 2, bright), batch_size=4)
    module, fitter = (
        SupervisedModule(torch.nn.Conv2d(3, 3, 1), lr=0.1),
        trainer(tmp_path, max_epochs=30),
    )
    before = fitter.validate(module, pairs)[0]["val/score"]
    fitter.fit(module, pairs)
    assert fitter.validate(module, pairs)[0]["val/score"] > before + 5


def test_an_image_that_a_sampler_repeats_counts_once():
    scores, reference = ImageScores(["psnr"]), torch.zeros(1, 3, 4, 4)
    for index, level in (0, 51), (1, 255), (0, 51):
        scores.update(reference + level / 255, reference, index=index)
    assert scores.summary()["psnr"]["count"] == 2
    assert scores.compute()["psnr"].item() == pytest.approx(13.979 / 2, abs=1e-3)


@pytest.mark.parametrize(("name", "kind"), [("priori", PrioriDCEModule), ("zlen", ZLENModule)])
def test_a_papers_class_has_the_defaults_of_its_yaml(name, kind):
    job = compose_job([f"model={name}"])
    modules = kind(), module_of(job, *network_of(job), Scorer([]))
    described = []
    for module in modules:
        optimizer = module.make_optimizer(module.parameters(), lr=module.lr)
        terms = {
            name: (t.weight, repr(t), getattr(t.function, "target", None))
            for name, t in module.loss.items()
        }
        schedule = getattr(module.make_scheduler, "func", module.make_scheduler)
        described.append(
            (
                {
                    key: list(v) if isinstance(v, tuple) else v
                    for key, v in module.network.settings.items()
                },
                (type(optimizer), optimizer.defaults, getattr(schedule, "__name__", "constant")),
                (terms, module.clip_norm, getattr(module, "darken_stops", 0)),
            )
        )
    assert described[0] == described[1]


@pytest.mark.parametrize("name", sorted({*options("model")} - {"custom"}))
def test_a_network_has_the_defaults_of_its_yaml(name):
    given = compose_job([f"model={name}"]).model.model_extra
    defaults = parameters_of(network_class(name))[0]
    if name == "priori_photo":
        defaults |= parameters_of(PhotoModule)[0]
        assert PhotoMix(**given["mix"]) == PhotoMix()
    for key in given.keys() & defaults.keys():
        assert defaults[key][1] == (tuple(v) if isinstance(v := given[key], list) else v), key
