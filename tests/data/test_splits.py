import pickle
from multiprocessing.reduction import ForkingPickler

import cv2
import numpy as np
import pytest
import torch

from lle_lightning.data.datasets import Stretch, TrainingStream
from lle_lightning.data.scenes import group_scenes, hold_out, signature
from lle_lightning.data.sources.pairing import pair
from lle_lightning.data.store import Store
from lle_lightning.data.transforms import Augment, mosaic_indices
from lle_lightning.media.images import pixel_hash, read_image
from tests.fakes import dim, scene


@pytest.fixture
def samples(lol_root):
    return pair(lol_root / "eval15/low", lol_root / "eval15/high")


def test_exposures_and_shifted_neighbours_share_a_scene():
    a, b = scene(1, (96, 96)), scene(2, (96, 96))
    images = [dim(a, 0.1), b, np.roll(b, 12, axis=1), scene(3), dim(a, 0.7), a * 0]
    assert group_scenes([signature(image) for image in images]) == [0, 1, 1, 2, 0, 3]


def test_lol_pairs_with_one_reference_share_a_scene(shared):
    real = pair(shared / "data/LOL-sample/our485/low", shared / "data/LOL-sample/our485/high")
    scenes = group_scenes([signature(read_image(sample.dark)) for sample in real])
    references = [pixel_hash(read_image(sample.reference)) for sample in real]
    assert len(set(zip(references, scenes, strict=True))) == len(set(references))
    assert len(real) / 2 < len(set(scenes)) < len(real)


@pytest.mark.parametrize("seed", range(20))
def test_parts_cover_the_images_and_share_no_scene(seed):
    rng = np.random.default_rng(seed)
    scenes = rng.integers(0, rng.integers(1, 30), rng.integers(1, 80)).tolist()
    parts = hold_out(scenes, [0.1, 0.2])
    assert sorted(index for part in parts for index in part) == list(range(len(scenes)))
    assert sum(len({scenes[index] for index in part}) for part in parts) == len(set(scenes))
    assert parts[-1]


@pytest.mark.parametrize("seed", range(20))
def test_mosaic_indices_are_in_range_ordered_and_of_the_size_asked(seed):
    rng = np.random.default_rng(seed)
    length, size, patch = rng.integers(16, 700), rng.integers(16, 200), rng.integers(1, 40)
    indices = mosaic_indices(length, size, patch, rng.random())
    assert len(indices) == size
    assert 0 <= indices[0] <= indices[-1] < length
    assert (np.diff(indices) >= 0).all()


def test_a_mosaic_takes_a_run_from_every_cell():
    assert mosaic_indices(30, 6, 2, 0.5).tolist() == [4, 5, 14, 15, 24, 25]


def test_both_images_get_the_same_view():
    augment, image = Augment((16, 24), 8), scene(0)
    views = [augment([image, 255 - image], seed) for seed in range(8)]
    assert all(np.array_equal(dark, 255 - reference) for dark, reference in views)
    assert len({dark.tobytes() for dark, _ in views}) > 4


def test_the_cache_keeps_to_its_limit_and_changes_nothing(samples):
    small, large = Store(limit=3.5 * 2 * 40 * 48 * 3), Store(limit=1e9)
    small.scan(samples), large.scan(samples)
    assert (len(small.held), len(large.held)) == (3, 15)
    first, second = (TrainingStream(samples, s, Augment((16, 16), 4), 0) for s in (small, large))
    for index in range(20):
        assert torch.equal(first[index][0], second[index][0])


def test_an_epoch_shows_each_image_once(samples):
    stream = TrainingStream(samples, Store(0), Augment(None, 1), seed=3)
    assert len({round(stream[i][1].mean().item(), 5) for i in range(15, 30)}) == 15


@pytest.mark.parametrize("processes", [1, 2, 4])
def test_processes_share_each_epochs_stretch_batch_by_batch(processes):
    samplers = [Stretch(3, rank, processes) for rank in range(processes)]
    for sampler in samplers:
        sampler.place(epoch=2, start=100, count=24)
        sampler.set_epoch(3)
    batches = np.stack([np.reshape(list(sampler), (-1, 3)) for sampler in samplers], axis=1)
    assert batches.ravel().tolist() == list(range(124, 148))


def test_a_spawned_worker_maps_the_cache_and_copies_none(samples):
    store = Store(1e9)
    store.scan(samples)
    before = store[samples[3]][1].copy()
    message = ForkingPickler.dumps(store)
    twin = pickle.loads(message)
    assert len(message) < 2 * before.nbytes
    assert np.array_equal(twin.held[samples[3]][1], before)
    store.held[samples[3]][1][:] = 7
    assert (twin[samples[3]][1] == 7).all()


def test_a_chain_of_look_alikes_does_not_swallow_a_set():
    coarse = np.random.default_rng(0).integers(0, 256, (1500, 4, 4, 3), np.uint8)
    smooth = [
        signature(cv2.resize(each, (48, 48), interpolation=cv2.INTER_CUBIC)) for each in coarse
    ]
    scenes = group_scenes([*smooth, smooth[0]])
    assert scenes[0] == scenes[-1]
    assert all(130 < len(part) < 310 for part in hold_out(scenes, [0.1, 0.1])[:2])
