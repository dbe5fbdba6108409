import os
import signal
from pathlib import Path

import pytest
import torch

from lle_lightning.data.sources.download import find_or_download
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.config import compose_job
from lle_lightning.training.run import run as run_job
from tests import fakes

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test reaches the network, an account, or the user's data and caches."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("WANDB_", "LLE_"))]:
            patch.delenv(name)
        for name in "TORCH_HOME", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR":
            patch.setenv(name, str(home / name))
        patch.setenv("NETRC", str(home / "netrc"))
        patch.setenv("LLE_OFFLINE", "1")
        patch.setenv("LLE_DATA_DIR", str(home / "data"))
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("COLUMNS", "200")
        fakes.write_layout(home / "data" / "LOLv1", load_spec("lolv1").layouts[0], test=15)
        fakes.write_sequences(home / "data" / "SICE")
        fakes.write_layout(home / "data" / "LIME", {"all": ["."]}, all=2, size=(100, 200), seed=5)
        patch.chdir(home)
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and the processes under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def own_wandb_service():
    """A child process would share the W&B helper of an earlier test, and shut it down."""
    os.environ.pop("WANDB_SERVICE", None)


@pytest.fixture
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real benchmark images in ../shared are absent")
    return SHARED


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Run a job at budget=smoke in this process."""

    def run(*overrides, folder=None):
        folder = folder or RunFolder(tmp_path_factory.mktemp("run"))
        defaults = ["budget=smoke", "logger=none", "trainer=cpu", "metrics=[psnr,ssim]"]
        run_job(compose_job([*defaults, *overrides]), folder)
        return folder

    return run


@pytest.fixture(scope="session")
def priori_run(run):
    return run("trainer.precision=32-true")


@pytest.fixture
def lol_root():
    return find_or_download(load_spec("lolv1"))["test"][0].dark.parents[2]
