"""The objects that a script is given. Their names are Data Collector's."""

import time
from functools import partialmethod
from types import SimpleNamespace

from .wire import ListMap, Verbatim, decode, encode

NULL_TYPES = """BOOLEAN CHAR BYTE SHORT INTEGER LONG FLOAT DOUBLE DATE DATETIME TIME ZONED_DATETIME DECIMAL BYTE_ARRAY
    STRING LIST MAP LIST_MAP"""
NULLS = {f"NULL_{name}": Verbatim(["NULL", name]) for name in NULL_TYPES.split()}


class Turn:
    """The batch at hand, and what the script has written for it."""

    def __init__(self):
        self.mark = object()
        self.written = []


turn = Turn()


class Stopped(BaseException):
    """It passes `except Exception`, so that a script cannot take a batch for stored that was not."""


class JavaMap(dict):
    """With the methods that scripts call on Data Collector's maps."""

    containsKey = dict.__contains__
    getOrDefault = dict.get
    put = dict.__setitem__
    putAll = dict.update
    size = dict.__len__

    def isEmpty(self):
        return not self

    def keySet(self):
        return list(self)

    def remove(self, name):
        return self.pop(name, None)


class Record:
    errorCode = errorMessage = errorStage = errorStageLabel = errorStackTrace = None
    errorDataCollectorId = errorPipelineName = errorJobId = None
    errorTimestamp = 0
    link = None

    def __init__(self, wire, at=None):
        self._was, attributes, self.sourceId, header = wire
        self._at, self._mark = at, turn.mark
        self.value, self.attributes, self.trackingId = decode(self._was), JavaMap(attributes), self.sourceId
        vars(self).update(header)

    @property
    def sdcRecord(self):
        """A read-only view, for fields' types and attributes."""
        return SimpleNamespace(get=self._field, has=lambda path: self._field(path) is not None)

    def _field(self, path):
        field = Record.link.ask({"field": {"record": snapshot(self), "path": str(path)}})
        return field and SimpleNamespace(
            getType=lambda: field["type"],
            getValue=lambda: decode(field["value"]),
            getAttribute=field["attributes"].get,
            getAttributes=lambda: JavaMap(field["attributes"]),
        )

    def __repr__(self):
        return f"Record({self.sourceId}: {self.value!r})"


def snapshot(record, as_it_came=False):
    """A copy of the record as it is now."""
    if not isinstance(record, Record):
        raise TypeError("this is not a record; make one with sdc.createRecord")
    attributes = {str(name): str(value) for name, value in record.attributes.items() if value is not None}
    value = record._was if as_it_came else encode(record.value)
    copy = {"id": str(record.sourceId), "value": value, "attributes": attributes}
    if record._at is not None:
        copy.update({"at": record._at} if record._mark is turn.mark else {"was": record._was})
    return copy


def snapshot_of_failed(record):
    try:
        return snapshot(record)
    except Exception:
        return snapshot(record, as_it_came=True)


def snapshot_of_event(event):
    copy = snapshot(event)
    if "sdc.event.type" not in copy["attributes"]:
        raise TypeError("SCRIPTING_07 - only a record from sdc.createEvent is an event")
    return copy


class Log:
    def __init__(self, link):
        self._link = link

    def _write(self, level, message, *values):
        """Each `{}` in the message takes a value, and the rest follow it."""
        first, *parts = str(message).split("{}", len(values))
        filled = first + "".join(str(value) + part for value, part in zip(values, parts))
        self._link.tell({"log": [level, " ".join([filled, *map(str, values[len(parts) :])])]})

    trace = debug = partialmethod(_write, "debug")
    info = partialmethod(_write, "info")
    warn = warning = partialmethod(_write, "warn")
    error = partialmethod(_write, "error")


class Sdc:
    def __init__(self, link, setup):
        self._link = Record.link = link
        self._setup = setup
        self.log, self.state, self.userParams = Log(link), JavaMap(), JavaMap(setup["userParams"])
        vars(self).update(NULLS)

    def pipelineParameters(self):
        return JavaMap(self._setup["pipelineParameters"])

    def isPreview(self):
        return self._setup["isPreview"]

    def isStopped(self):
        return self._link.stopped.is_set()

    def sleep(self, millis):
        self._link.stopped.wait(millis / 1000)

    def createRecord(self, source_id):
        header = {"stageCreator": self._setup["stage"], "stagesPath": ""}
        return Record([["NULL", "STRING"], {}, str(source_id), header])

    def createEvent(self, kind, version):
        event = self.createRecord(f"event:{kind}")
        event.attributes["sdc.event.type"], event.attributes["sdc.event.version"] = kind, str(version)
        event.attributes["sdc.event.creation_timestamp"] = str(time.time_ns() // 1_000_000)
        return event

    def createMap(self, is_list_map):
        return ListMap() if is_list_map else {}

    def getFieldNull(self, record, path):
        field = record._field(path)
        value = field and field.getValue()
        return NULLS.get("NULL_" + field.getType()) if field and value is None else value

    def importLock(self):
        """Each stage has an interpreter of its own, so there is nothing to lock."""

    importUnlock = importLock


class Evaluator(Sdc):
    def __init__(self, link, setup):
        super().__init__(link, setup)
        self.output, self.error = SimpleNamespace(write=self._write), SimpleNamespace(write=self._reject)

    def _write(self, record):
        turn.written.append({"output": snapshot(record)})

    def _reject(self, record, why):
        turn.written.append({"error": [snapshot(record), str(why)]})

    def toEvent(self, event):
        turn.written.append({"event": snapshot_of_event(event)})


class Origin(Sdc):
    def __init__(self, link, setup, terms):
        super().__init__(link, setup)
        self.lastOffsets = JavaMap(terms["lastOffsets"])
        self.batchSize, self.numThreads = terms["batchSize"], terms["numThreads"]

    def createBatch(self):
        return Batch(self._link)

    def commitOffset(self, entity, offset):
        _hand_over(self._link, entity, offset, None)


class Batch:
    def __init__(self, link):
        self._link, self._records, self._errors, self._events = link, [], [], []

    def size(self):
        return len(self._records)

    def errorCount(self):
        return len(self._errors)

    def eventCount(self):
        return len(self._events)

    def add(self, records):
        for record in records if isinstance(records, (list, tuple)) else [records]:
            self._records.append({"output": snapshot(record)})

    def addError(self, record, why):
        self._errors.append({"error": [snapshot(record), str(why)]})

    def addEvent(self, event):
        self._events.append({"event": snapshot_of_event(event)})

    def process(self, entity, offset):
        items = self._records + self._errors + self._events
        self._records, self._errors, self._events = [], [], []
        return _hand_over(self._link, entity, offset, items)


def _hand_over(link, entity, offset, items):
    entity, offset = "" if entity is None else str(entity), None if offset is None else str(offset)
    if not link.ask({"batch": {"entity": entity, "offset": offset, "items": items}}):
        raise Stopped("the run has stopped, and the batch was not taken")
    return True
