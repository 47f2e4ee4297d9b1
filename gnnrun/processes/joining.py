"""Joining the other processes of a team: through a file on one machine, or through a store on the network."""

import contextlib
import ipaddress
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import psutil
import torch.distributed as dist

from gnnrun.errors import InputError, TrainingError
from gnnrun.processes.lifeline import Lifeline
from gnnrun.processes.places import Place, meeting_point
from gnnrun.processes.team import Team

LOOPBACK = "127.0.0.1"
TIME_TO_GATHER = timedelta(minutes=10)
"""Processes on a cluster may start minutes apart."""
SECONDS_OF_SILENT_WAITING = 15
TIME_TO_WAIT = timedelta(days=30)
"""For the others in any one step. The leader may work alone for hours, and the lifeline tells if it is gone."""
INTERFACE_VARIABLES = ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME")


@contextlib.contextmanager
def joined_here(place: Place, folder: Path, require_alive: Callable[[], None]) -> Iterator[Team]:
    """With processes of this machine that know the same private folder. They listen on loopback alone."""

    def open_store() -> dist.Store:
        return dist.FileStore(str(folder / "store"))

    store = open_store()
    _wait_for_all(store, place, require_alive)
    interface = _interface_towards(LOOPBACK)
    with _variables(dict.fromkeys(INTERFACE_VARIABLES, interface)), _joined(place, store, open_store()) as team:
        yield team


@contextlib.contextmanager
def joined_from_outside(place: Place) -> Iterator[Team]:
    """With the processes that torchrun or Slurm has started."""
    host, port = meeting_point()
    has_a_server = os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True"
    prefix = f"gnnrun/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}"

    def open_store(serves: bool) -> dist.Store:
        listener = _listener(host, port) if serves else None
        store = dist.TCPStore(
            host, port, is_master=serves, timeout=TIME_TO_GATHER, wait_for_workers=False, master_listen_fd=listener
        )
        return dist.PrefixStore(prefix, store)

    try:
        store = open_store(serves=place.rank == 0 and not has_a_server)
        if place.rank == place.size - 1:  # On the first machine itself, its name may stand for loopback.
            store.set("address", socket.gethostbyname(host))
        _wait_for_all(store, place, lambda: None)
        address = store.get("address").decode()
    except (OSError, dist.DistError) as error:
        cause = str(error).partition("\n")[0]
        raise TrainingError(
            f"The processes could not meet at {host}:{port} ({cause}). Set MASTER_ADDR and MASTER_PORT to an address "
            "of the first machine that all can reach."
        ) from error
    interface = os.environ.get(INTERFACE_VARIABLES[0]) or _interface_towards(address)
    with _variables({INTERFACE_VARIABLES[0]: interface}), _joined(place, store, open_store(serves=False)) as team:
        yield team


@contextlib.contextmanager
def _joined(place: Place, store: dist.Store, of_lifeline: dist.Store) -> Iterator[Team]:
    if dist.is_initialized():
        raise InputError("trainer.processes needs torch.distributed for itself, and this program uses it already.")
    lifeline = Lifeline(of_lifeline, place)
    lifeline.start()
    try:
        dist.init_process_group("gloo", store=store, rank=place.rank, world_size=place.size, timeout=TIME_TO_WAIT)
        try:
            yield Team(place, lifeline)
        finally:
            dist.destroy_process_group()
    finally:
        lifeline.stop()


def _wait_for_all(store: dist.Store, place: Place, require_alive: Callable[[], None]) -> None:
    started = time.monotonic()
    owes_a_word = place.rank == 0 and place.starter == "Slurm"  # It may have been typed in one task's shell.
    num_here = store.add("arrived", 1)
    while num_here < place.size:
        require_alive()
        waited = time.monotonic() - started
        if owes_a_word and waited > SECONDS_OF_SILENT_WAITING:
            owes_a_word = False
            print(
                f"Waiting for all {place.size} tasks of this Slurm step to start the same command. To train alone, "
                "stop it and add trainer.processes=1.",
                file=sys.stderr,
                flush=True,
            )
        if waited > TIME_TO_GATHER.total_seconds():
            raise TrainingError(f"Only {num_here} of {place.size} processes have started. See the logs of the others.")
        time.sleep(0.05)
        num_here = store.add("arrived", 0)


def _listener(host: str, port: int) -> int | None:
    """A socket on loopback if the whole team is on one machine. Left to itself, the store listens everywhere."""
    return socket.create_server((LOOPBACK, port)).detach() if host == LOOPBACK else None


def _interface_towards(address: str) -> str:
    """The name of the one by which this machine reaches an address. gloo would go by the machine's own name."""
    if ipaddress.ip_address(address).is_loopback:
        own = LOOPBACK
    else:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))  # This only looks up the route, and sends nothing.
            own = probe.getsockname()[0]
    return next(name for name, found in psutil.net_if_addrs().items() if any(one.address == own for one in found))


@contextlib.contextmanager
def _variables(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
