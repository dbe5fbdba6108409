"""Running the page, and leaving nothing behind."""

import atexit
import os
import shutil
import signal
import tempfile
import threading
from pathlib import Path

from lle_lightning.common.errors import UserError
from lle_lightning.inference.page.darkroom import Darkroom
from lle_lightning.inference.page.layout import STYLE, build_page


def serve(
    model: str, host: str, port: int | None, device: str | None = None, network: str | None = None
) -> None:
    """Until Ctrl-C or the terminal closes. Uploads and results stay in a private folder."""
    stop = threading.Event()
    for each in signal.Signals:
        stops = each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
        if stops and signal.getsignal(each) != signal.SIG_IGN:  # As nohup has it.
            signal.signal(each, lambda *_: stop.set())  # A second one cannot cut the removal short.
    with tempfile.TemporaryDirectory(prefix="lle-serve-", ignore_cleanup_errors=True) as scratch:
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)  # What work under way adds.
        os.environ["GRADIO_TEMP_DIR"] = scratch
        page = build_page(Darkroom(model, Path(scratch), device, network))
        try:
            page.launch(
                server_name=host,
                server_port=port,
                share=False,
                ssr_mode=False,
                enable_monitoring=False,
                max_file_size="2gb",
                footer_links=[],
                css=STYLE,
                quiet=True,
                prevent_thread_lock=True,
            )
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}, port {port or 'from 7860'}: it is in use, or the "
                "address is not this machine's. Choose another with --port or --host."
            ) from error
        print(f"Open {page.local_url} in a browser. Ctrl-C stops it.", flush=True)
        while not stop.wait(0.5):  # On Windows, an endless wait hears no Ctrl-C.
            pass
        page.close(verbose=False)
