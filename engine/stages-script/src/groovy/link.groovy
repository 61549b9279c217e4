// The talk with the engine, over the socket that the process is given as its standard input.

import groovy.json.JsonSlurper
import java.util.concurrent.CountDownLatch
import java.util.concurrent.LinkedBlockingQueue

/** Any of a script's threads may use it. */
class Link {
    final LinkedBlockingQueue orders = new LinkedBlockingQueue()
    final CountDownLatch stopped = new CountDownLatch(1)
    private final LinkedBlockingQueue answers = new LinkedBlockingQueue()
    private final Writer writer = new OutputStreamWriter(new FileOutputStream(FileDescriptor.in), 'UTF-8')
    private final Reader reader = new FileInputStream(FileDescriptor.in).newReader('UTF-8')

    void tell(Map report) {
        def json = new StringBuilder()
        Wire.writeJson(report, json)
        synchronized (writer) {
            writer.append(json).append('\n').flush()
        }
    }

    synchronized Object ask(Map report) {
        tell(report)
        answers.take()[1]
    }

    /** Until the engine has gone. `scripting` is the thread that runs the scripts. */
    void listen(Thread scripting) {
        try {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                List order = new JsonSlurper().parseText(line)
                switch (order[0]) {
                    case 'answer': answers.put(order); break
                    case 'stop': stopped.countDown(); break
                    case 'interrupt': tell(failed: Failure.of('script', scripting.stackTrace, 'Error', '')); break
                    default: orders.put(order)
                }
            }
        } catch (OutOfMemoryError error) {
            tell(failed: Failure.of(error))
        } catch (Throwable error) {
            error.printStackTrace()
        } finally {
            Runtime.runtime.halt(1)
        }
    }
}

