"""Run a two-node Ray cluster on loopback: print its address, and end it when stdin closes."""

import sys

from ray._private.node import Node
from ray.cluster_utils import Cluster

if __name__ == "__main__":
    # Even with the dashboard and usage statistics off, this server asks the cloud providers'
    # metadata addresses where it runs. Tasks do not need it.
    assert callable(Node.start_api_server)
    Node.start_api_server = lambda self, **_: None
    node = {
        "node_ip_address": "127.0.0.1",
        "num_cpus": 1,
        "resources": {"TPU": 0},  # on a TPU machine, Ray would ask the metadata address too
        "include_log_monitor": False,
    }
    cluster = Cluster()
    try:
        cluster.add_node(include_dashboard=False, no_monitor=True, **node)
        cluster.add_node(**node)
        print(cluster.address, flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()
