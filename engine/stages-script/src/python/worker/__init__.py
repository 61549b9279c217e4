"""Carries out the engine's orders. Its arguments are the memory limit in megabytes, and where uploaded modules are."""

import resource
import sys

from . import sdc
from .link import Link
from .scripts import Scripts, describe, place_of_frame


class Worker:
    """Each method carries out the order of its name."""

    def __init__(self, link):
        self.link = link

    def setup(self, setup):
        self.terms = setup
        self.scripts = Scripts(setup["scripts"], setup["isLegacy"])
        self.evaluator = sdc.Evaluator(self.link, setup)

    def run(self, field, records=()):
        evaluator = self.evaluator
        evaluator.records = list(records)
        # The older names are set each time, since a script may have used them for something else.
        older = {name: getattr(evaluator, name) for name in ("records", "output", "error", "state", "log")}
        self.scripts.run(field, sdc=evaluator, sdcFunctions=evaluator, **older)

    def process(self, wires, one_by_one):
        records = [sdc.Record(wire, at) for at, wire in enumerate(wires)]
        if not one_by_one:
            return self.run("script", records)
        for record in records:
            try:
                self.run("script", [record])
            except MemoryError:
                raise
            except Exception as error:
                failure = describe(error)
                if failure["cause"] != "script":
                    raise
                sdc.turn.written.append({"failed": [sdc.snapshot_of_failed(record), failure]})

    def produce(self, terms):
        self.scripts.run("script", sdc=sdc.Origin(self.link, self.terms, terms))


def limit_memory(megabytes):
    """Gives the limits as they were."""
    before = _, most = resource.getrlimit(resource.RLIMIT_DATA)
    limit = megabytes << 20 if most == resource.RLIM_INFINITY else min(megabytes << 20, most)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, most))
    return before


def main():
    megabytes, *uploads = sys.argv[1:]
    del sys.argv[1:]
    sys.path[1:1] = uploads
    link = Link(place_of_frame)
    worker = Worker(link)
    old_limits = limit_memory(int(megabytes))
    while True:
        order, *terms = link.orders.get()
        sdc.turn = sdc.Turn()
        try:
            getattr(worker, order)(*terms)
            link.tell({"done": sdc.turn.written})
        except BaseException as error:
            if isinstance(error, MemoryError):
                # To have room to say so. The engine then ends the process.
                resource.setrlimit(resource.RLIMIT_DATA, old_limits)
            link.tell({"failed": describe(error)})
