import json
import subprocess
import sys
import time

import pytest

from alphabetkit.compute.cluster import connected
from alphabetkit.errors import AlphabetkitError


def test_a_lost_scheduler_is_one_error_and_no_traceback(tmp_path, capfd, caplog):
    record = tmp_path / "scheduler.json"
    options = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file"
    command = [sys.executable, "-m", "dask", "scheduler", *options.split(), record]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:

        def tasks():
            yield (-1,)
            scheduler.kill()

        try:
            while scheduler.poll() is None and not (record.exists() and record.read_text().endswith("}")):
                time.sleep(0.1)
            address = json.loads(record.read_text())["address"]
            with pytest.raises(AlphabetkitError, match="scheduler was lost"), connected(address) as cluster:
                list(cluster.map(abs, tasks()))
        finally:
            scheduler.kill()
    assert "Traceback" not in capfd.readouterr().err + caplog.text
