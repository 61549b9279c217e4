// The objects that a script is given. Their names are Data Collector's.

import java.util.concurrent.TimeUnit

/** It passes `catch (e)`, so that a script cannot take a batch for stored that was not. */
class Stopped extends Error {
    Stopped() { super('the run has stopped, and the batch was not taken') }
}

class ScriptRecord {
    Object value
    Map attributes
    String sourceId, stageCreator, stagesPath
    String errorCode, errorMessage, errorStage, errorStageLabel, errorDataCollectorId, errorPipelineName, errorJobId
    String errorStackTrace
    long errorTimestamp

    private final Sdc sdc
    private final Object was, turn
    private final Integer at

    ScriptRecord(Sdc sdc, List wire, Integer at) {
        this.sdc = sdc
        this.at = at
        turn = sdc.turn
        was = wire[0]
        value = Wire.decode(was)
        attributes = new LinkedHashMap((Map) wire[1])
        sourceId = wire[2]
        for (entry in wire[3]) setProperty(entry.key, entry.value)
    }

    String getTrackingId() { sourceId }

    /** A read-only view, for fields' types and attributes. */
    RecordView getSdcRecord() { new RecordView(this, sdc.link) }

    /** A copy of the record as it is now, or with the value that it came with. */
    Map snapshot(boolean asItCame = false) {
        def texts = [:]
        for (entry in attributes) if (entry.value != null) texts.put(String.valueOf(entry.key), entry.value.toString())
        def copy = [id: String.valueOf(sourceId), value: asItCame ? was : Wire.encode(value, 0), attributes: texts]
        if (at != null) copy.putAll(turn.is(sdc.turn) ? [at: at] : [was: was])
        copy
    }

    Map snapshotOfEvent() {
        if (attributes.containsKey('sdc.event.type')) return snapshot()
        throw new IllegalArgumentException('SCRIPTING_07 - only a record from sdc.createEvent is an event')
    }
}

class RecordView {
    private final ScriptRecord record
    private final Link link

    RecordView(ScriptRecord record, Link link) {
        this.record = record
        this.link = link
    }

    FieldView get(String path) {
        def field = link.ask(field: [record: record.snapshot(), path: path])
        field ? new FieldView(type: field.type, value: Wire.decode(field.value), attributes: field.attributes) : null
    }

    boolean has(String path) { get(path) != null }
}

class FieldView {
    String type
    Object value
    Map attributes

    String getAttribute(String name) { attributes.get(name) }
}

class ScriptLog {
    Link link

    void trace(Object message, Object... values) { write('debug', message, values) }
    void debug(Object message, Object... values) { write('debug', message, values) }
    void info(Object message, Object... values) { write('info', message, values) }
    void warn(Object message, Object... values) { write('warn', message, values) }
    void error(Object message, Object... values) { write('error', message, values) }

    /** Each `{}` in the message takes a value, and the rest follow it. */
    private void write(String level, Object message, Object[] values) {
        LinkedList texts = new LinkedList(values == null ? ['null'] : values.collect { "$it".toString() })
        String text = "$message".toString().replaceAll('\\{\\}') { texts.isEmpty() ? it : texts.poll() }
        link.tell(log: [level, ([text] + texts).join(' ')])
    }
}

class ScriptOutput {
    List written

    void write(ScriptRecord record) { written.add([output: record.snapshot()]) }
}

class ScriptErrors {
    List written

    void write(ScriptRecord record, Object reason) { written.add([error: [record.snapshot(), "$reason".toString()]]) }
}

class ScriptBatch {
    Link link
    private List records = [], errors = [], events = []

    int size() { records.size() }
    int errorCount() { errors.size() }
    int eventCount() { events.size() }

    void add(ScriptRecord record) { records.add([output: record.snapshot()]) }
    void add(Collection many) { for (record in many) add((ScriptRecord) record) }
    void add(Object[] many) { add(Arrays.asList(many)) }
    void addError(ScriptRecord record, Object reason) { errors.add([error: [record.snapshot(), "$reason".toString()]]) }
    void addEvent(ScriptRecord event) { events.add([event: event.snapshotOfEvent()]) }

    boolean process(Object entity, Object offset) {
        def items = records + errors + events
        [records, errors, events]*.clear()
        handOver(link, entity, offset, items)
    }

    static boolean handOver(Link link, Object entity, Object offset, List items) {
        if (link.ask(batch: [entity: entity?.toString() ?: '', offset: offset?.toString(), items: items])) return true
        throw new Stopped()
    }
}

class Sdc {
    static final Map NULLS = ('BOOLEAN CHAR BYTE SHORT INTEGER LONG FLOAT DOUBLE DATE DATETIME TIME ' +
        'ZONED_DATETIME DECIMAL BYTE_ARRAY STRING LIST MAP LIST_MAP').split(' ')
        .collectEntries { [('NULL_' + it): new TypedNull(type: it)] }

    final Link link
    final ScriptLog log
    final Map userParams, state = [:]
    private final Map setup

    // An evaluator's. `turn` stands for the batch at hand, and `written` is what the script has written for it.
    Object turn = new Object()
    final List written = Collections.synchronizedList([])
    final ScriptOutput output = new ScriptOutput(written: written)
    final ScriptErrors error = new ScriptErrors(written: written)
    Object[] records

    // An origin's.
    Map lastOffsets
    int batchSize, numThreads

    Sdc(Link link, Map setup) {
        this.link = link
        this.setup = setup
        log = new ScriptLog(link: link)
        userParams = new LinkedHashMap((Map) setup.userParams)
    }

    def propertyMissing(String name) {
        if (NULLS.containsKey(name)) return NULLS.get(name)
        throw new MissingPropertyException(name, Sdc)
    }

    Map pipelineParameters() { new LinkedHashMap((Map) setup.pipelineParameters) }
    boolean isPreview() { setup.isPreview }
    boolean isStopped() { link.stopped.count == 0 }
    void sleep(long millis) { link.stopped.await(millis, TimeUnit.MILLISECONDS) }
    Map createMap(boolean isListMap) { isListMap ? new ListMap() : [:] }

    // Each stage has an interpreter of its own, so there is nothing to lock.
    void importLock() {}
    void importUnlock() {}

    ScriptRecord createRecord(Object id) {
        new ScriptRecord(this, [['NULL', 'STRING'], [:], "$id".toString(), [stageCreator: setup.stage]], null)
    }

    ScriptRecord createEvent(String type, int version) {
        def event = createRecord('event:' + type)
        event.attributes.putAll('sdc.event.type': type, 'sdc.event.version': version.toString(),
            'sdc.event.creation_timestamp': System.currentTimeMillis().toString())
        event
    }

    Object getFieldNull(ScriptRecord record, String path) {
        def field = record.sdcRecord.get(path)
        field != null && field.value == null ? NULLS.get('NULL_' + field.type) : field?.value
    }

    void toEvent(ScriptRecord event) { written.add([event: event.snapshotOfEvent()]) }

    ScriptBatch createBatch() { new ScriptBatch(link: link) }
    void commitOffset(Object entity, Object offset) { ScriptBatch.handOver(link, entity, offset, null) }
}

