"""Making waveforms in another process, since LALSimulation can crash or hang on a single binary."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.runtime.worker import FORK, Worker

LIMIT_SECONDS = 300.0
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    reason: str


def isolated_map(function: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result | Failure]:
    """Like `map`, with a `Failure` where the waveform fails. Any other exception is raised here."""
    receiver, sender = FORK.Pipe(duplex=False)

    def send_result(item: Item) -> None:
        try:
            sender.send(function(item))
        except InputError as error:
            sender.send(error)
        except (RuntimeError, ChirpcheckError) as error:
            sender.send(Failure(str(error)))
        except Exception as error:
            sender.send(error)

    with receiver, sender, closing(Worker([partial(send_result, item) for item in items], LIMIT_SECONDS)) as worker:
        for index in range(len(items)):
            lost = worker.do(index).error
            result = Failure(lost) if lost else receiver.recv()
            if isinstance(result, Exception):
                raise result
            yield result
