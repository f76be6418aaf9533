import pytest
import torch


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    """The tests' tensors are small, and more threads would only wait for each other."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """The demo, run once."""
    from hybrid_vrp.evaluation import demo

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "TRAINING_SECONDS", 1)
        return demo.run_demo(tmp_path_factory.mktemp("demo"), print)
