import re
import subprocess
import sys

import torch

from hybrid_vrp import Model

# Small batches, and a checkpoint at every step, so that the kill often lands in a write.
COMMAND = """
import sys
from hybrid_vrp.policy.network import NetworkConfig
from hybrid_vrp.training import loop, paper, train
from hybrid_vrp_cli.main import main

loop.CHECKPOINT_SECONDS, paper.BATCH_SIZE, paper.VALIDATION_SIZE = 0, 2, 2
train.PAPER_NETWORK = NetworkConfig(16, 0, 2, 1, blind=True)
main(["train", "--preset", "paper", "--steps", "12", "--resume", "-o", sys.argv[1]])
"""


def test_a_killed_training_resumes_from_its_last_checkpoint(tmp_path):
    command = [sys.executable, "-c", COMMAND, tmp_path / "model"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        assert "starts from the beginning" in first.stderr.readline()
        next(line for line in first.stderr if "step 4:" in line)
        first.kill()
    assert not (tmp_path / "model").exists()

    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert int(re.match(r"resuming stage 1 at step (\d+)", second.stderr)[1]) >= 3
    assert "100%, step 12" in second.stderr
    assert all(
        map(torch.all, map(torch.isfinite, Model.load(tmp_path / "model").policy.parameters()))
    )
    assert not (tmp_path / "model.checkpoint").exists()
