// Carries out the engine's orders.

import org.codehaus.groovy.control.MultipleCompilationErrorsException
import org.codehaus.groovy.control.messages.SyntaxErrorMessage

class Failure {
    static final List FILES = ['init_script.groovy', 'script.groovy', 'destroy_script.groovy']

    static Map of(String cause, StackTraceElement[] trace, String kind, String text) {
        def frame = trace.find { FILES.contains(it.fileName) && it.lineNumber > 0 }
        [cause: cause, place: frame ? [frame.fileName - '.groovy', frame.lineNumber] : null, kind: kind, text: text]
    }

    static Map of(Throwable error) {
        def text = error.message ?: ''
        def isMissing = error instanceof ClassNotFoundException || error.cause instanceof ClassNotFoundException
        def cause = error instanceof OutOfMemoryError ? 'memory' : isMissing ? 'missing' : 'script'
        of(cause, error.stackTrace, error.getClass().name, isMissing ? (error.cause ?: error).message ?: text : text)
    }

    static Map ofCompiling(String field, MultipleCompilationErrorsException errors) {
        def first = errors.errorCollector.getError(0)
        def fault = first instanceof SyntaxErrorMessage ? first.cause : null
        def text = (fault?.originalMessage ?: errors.message).trim()
        def missing = text =~ /^unable to resolve class ([\w.$]+)/
        def isMissing = missing.find()
        [cause: isMissing ? 'missing' : 'script', place: [field, Math.max(fault?.line ?: 1, 1)], kind: 'Error',
            text: isMissing ? missing.group(1) : text]
    }
}

/** Each of its first methods carries out the order of that name. */
class Worker {
    private final Link link = new Link()
    private final Binding names = new Binding()
    private final Map scripts = [:]
    private Sdc sdc
    /** Given up when memory runs out, so that there is room to say so. */
    private byte[] reserve = new byte[4 << 20]

    /** Gives a failure, if a script does not compile. */
    Map setup(Map setup) {
        sdc = new Sdc(link, setup)
        names.variables.putAll(Sdc.NULLS)
        def shell = new GroovyShell(Worker.classLoader, names)
        for (script in setup.scripts) {
            try {
                scripts.put(script[0], shell.parse((String) script[1], script[0] + '.groovy'))
            } catch (MultipleCompilationErrorsException errors) {
                return Failure.ofCompiling(script[0], errors)
            }
        }
        null
    }

    void run(String field, List records = []) {
        sdc.records = records.toArray()
        // The older names are set each time, since a script may have used them for something else.
        names.variables.putAll(sdc: sdc, sdcFunctions: sdc, records: sdc.records, output: sdc.output, error: sdc.error,
            state: sdc.state, log: sdc.log)
        scripts.get(field)?.run()
    }

    void process(List wires, boolean oneByOne) {
        def records = []
        for (wire in wires) records.add(new ScriptRecord(sdc, wire, records.size()))
        if (!oneByOne) run('script', records)
        else for (record in records) runOnOne(record)
    }

    void produce(Map terms) {
        sdc.lastOffsets = new LinkedHashMap((Map) terms.lastOffsets)
        sdc.batchSize = terms.batchSize
        sdc.numThreads = terms.numThreads
        names.setVariable('sdc', sdc)
        scripts.get('script').run()
    }

    private void runOnOne(ScriptRecord record) {
        try {
            run('script', [record])
        } catch (Exception | AssertionError | StackOverflowError error) {
            def failure = Failure.of(error)
            if (failure.cause != 'script') throw error
            def copy
            try {
                copy = record.snapshot()
            } catch (Exception ignored) {
                copy = record.snapshot(true)
            }
            sdc.written.add([failed: [copy, failure]])
        }
    }

    void serve() {
        System.in = new ByteArrayInputStream(new byte[0])
        Thread scripting = Thread.currentThread()
        Link listener = link
        Thread.startDaemon { listener.listen(scripting) }
        while (true) {
            List order = link.orders.take()
            try {
                def failure = invokeMethod(order[0], order.drop(1).toArray())
                link.tell(failure ? [failed: failure] : [done: sdc.written])
            } catch (Throwable error) {
                if (error instanceof OutOfMemoryError) reserve = null
                link.tell(failed: Failure.of(error))
            }
            sdc.written.clear()
            sdc.turn = new Object()
        }
    }
}

new Worker().serve()
