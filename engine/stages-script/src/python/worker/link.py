"""The talk with the engine, over the socket that the process is given as its standard input."""

import json
import os
import queue
import sys
import threading

_dump = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def _failure(cause, place):
    return {"failed": {"cause": cause, "place": place, "kind": "Error", "text": ""}}


class Link:
    """Any of a script's threads may use it."""

    def __init__(self, place_of_frame):
        self.orders = queue.SimpleQueue()
        self.stopped = threading.Event()
        self._answers = queue.SimpleQueue()
        self._telling, self._asking = threading.Lock(), threading.Lock()
        self._reader, self._writer = open(os.dup(0), "rb"), open(os.dup(0), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._listen, args=[place_of_frame], daemon=True).start()

    def tell(self, report):
        line = _dump(report).encode("utf-8", "replace")
        with self._telling:
            self._writer.write(line)
            self._writer.write(b"\n")
            self._writer.flush()

    def ask(self, report):
        with self._asking:
            self.tell(report)
            return self._answers.get()

    def _listen(self, place_of_frame):
        try:
            for order in map(json.loads, self._reader):
                if order[0] == "answer":
                    self._answers.put(order[1])
                elif order[0] == "stop":
                    self.stopped.set()
                elif order[0] == "interrupt":
                    frame = sys._current_frames()[threading.main_thread().ident]
                    self.tell(_failure("script", place_of_frame(frame)))
                else:
                    self.orders.put(order)
        except MemoryError:
            self.tell(_failure("memory", None))
        finally:
            os._exit(1)
