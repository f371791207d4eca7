#!/usr/bin/env python3
"""Times rounds without training in Flower, or on bare sockets, as bench_fleet does.

This process leads, and a second one holds all the workers. Prints one line of JSON.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

# Flower reads these as it is imported.
os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
os.environ["FLWR_DISABLE_UPDATE_CHECK"] = "1"
os.environ["FLWR_LOG_LEVEL"] = "ERROR"

HOST = "127.0.0.1"


def initial_model(args: argparse.Namespace) -> Any:
    """One flat array, which spares Flower any work for each layer."""
    return np.random.default_rng(1).random(args.parameters, dtype=np.float32)


def lead_flower(args: argparse.Namespace, end_round: Callable[[], None]) -> None:
    """`start_server` streams over gRPC. The newer SuperLink polls every 3 s."""
    from flwr.common import ndarrays_to_parameters
    from flwr.server import ServerConfig, start_server
    from flwr.server.strategy import FedAvg

    class TimedFedAvg(FedAvg):
        def aggregate_fit(self, number: int, results: Any, failures: Any) -> Any:
            if len(results) != args.workers:
                sys.exit(f"only {len(results)} workers answered in round {number}")
            aggregate = super().aggregate_fit(number, results, failures)
            end_round()
            return aggregate

    start_server(
        server_address=f"{HOST}:{args.port}",
        config=ServerConfig(num_rounds=args.rounds),
        strategy=TimedFedAvg(
            fraction_evaluate=0,
            min_fit_clients=args.workers,
            min_available_clients=args.workers,
            initial_parameters=ndarrays_to_parameters([initial_model(args)]),
            inplace=True,
        ),
    )


def work_flower(args: argparse.Namespace) -> None:
    from flwr.client import Client, start_client
    from flwr.common import Code, FitIns, FitRes, Status

    class Echo(Client):
        """Unlike a NumPyClient, it does not even decode the model."""

        def fit(self, ins: FitIns) -> FitRes:
            return FitRes(Status(Code.OK, ""), ins.parameters, 1, {})

    def work() -> None:
        start_client(server_address=f"{HOST}:{args.port}", client=Echo(), insecure=True)

    dial(args.port).close()
    for _ in range(args.workers):
        threading.Thread(target=work).start()


def lead_sockets(args: argparse.Namespace, end_round: Callable[[], None]) -> None:
    with socket.create_server((HOST, args.port), backlog=args.workers) as listener:
        links = [listener.accept()[0] for _ in range(args.workers)]
    model = initial_model(args)
    update = np.empty_like(model)
    for _ in range(args.rounds):
        total = np.zeros_like(model)
        for link in links:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link.sendall(model)
            link.recv_into(update, update.nbytes, socket.MSG_WAITALL)
            total += update
        model = total / args.workers
        end_round()


def work_sockets(args: argparse.Namespace) -> None:
    workers = [(dial(args.port), initial_model(args)) for _ in range(args.workers)]
    for _ in range(args.rounds):
        for link, model in workers:
            link.recv_into(model, model.nbytes, socket.MSG_WAITALL)
            link.sendall(model)


def dial(port: int) -> socket.socket:
    deadline = time.monotonic() + 60
    while True:
        try:
            link = socket.create_connection((HOST, port))
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return link


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mebibytes() -> float:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index("VmHWM:") + 1]) / 1024


def measure(args: argparse.Namespace) -> dict[str, Any]:
    with socket.create_server((HOST, 0)) as probe:
        args.port = probe.getsockname()[1]
    workers = subprocess.Popen([sys.executable, *sys.argv, "--port", str(args.port)])
    wall: list[float] = []
    cpu: list[float] = []

    def end_round() -> None:
        wall.append(time.perf_counter())
        cpu.append(time.process_time() + cpu_seconds(workers.pid))

    try:
        (lead_flower if args.peer == "flower" else lead_sockets)(args, end_round)
    finally:
        workers.kill()
        workers.wait()
    return {
        "round_seconds": statistics.median(b - a for a, b in pairwise(wall)),
        # The workers' CPU time comes in ticks too coarse for a median.
        "round_cpu_seconds": (cpu[-1] - cpu[0]) / (len(cpu) - 1),
        "leader_peak_mib": peak_mebibytes(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=("flower", "sockets"))
    for name in ("parameters", "workers", "rounds"):
        parser.add_argument(name, type=int)
    parser.add_argument("--port", type=int, help="be the workers of the leader there")
    args = parser.parse_args()
    if args.port is None:
        print(json.dumps(measure(args)))
    else:
        (work_flower if args.peer == "flower" else work_sockets)(args)


if __name__ == "__main__":
    main()
