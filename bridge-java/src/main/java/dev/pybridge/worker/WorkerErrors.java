package dev.pybridge.worker;

import static java.util.stream.Collectors.joining;

import dev.pybridge.common.PythonException;
import dev.pybridge.protocol.Failure;
import java.time.Duration;
import java.util.List;
import org.apache.flink.util.TimeUtils;

/** Words each way in which a worker can fail. */
final class WorkerErrors {
    private static final List<String> SIGNALS =
            List.of(
                    "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO"
                            .split(" ", -1));

    /** The status with which {@code boot.py} says that it has explained itself. */
    private static final int UNUSABLE = 78;

    private final String functions;
    private final Worker worker;

    WorkerErrors(List<String> functions, Worker worker) {
        this.functions = functions.stream().map(name -> "'" + name + "'").collect(joining(", "));
        this.worker = worker;
    }

    /** As the subject of a sentence. */
    String worker() {
        return "The Python worker for " + functions;
    }

    PythonException reported(Failure failure) {
        String who =
                failure.function == null ? worker() : "Python function '" + failure.function + "'";
        String detail =
                failure.call == null
                        ? failure.traceback
                        : (failure.traceback + "\n" + failure.call).strip();
        return new PythonException(who + " failed: " + failure.summary, detail);
    }

    PythonException notStarted(Duration limit) {
        return new PythonException(
                worker() + " did not start within " + limit.toMinutes() + " minutes.",
                worker.output().tail());
    }

    PythonException stalled(Duration timeout) {
        return new PythonException(
                "Python function "
                        + functions
                        + " has made no progress for "
                        + TimeUtils.formatWithHighestUnit(timeout)
                        + " (python.bridge.stall.timeout).",
                worker.output().takeStack());
    }

    /** For an exit that was not asked for. */
    PythonException exited(int status, long lastMemory) {
        String tail = worker.output().tail();
        if (status == UNUSABLE && !worker.endpoint().connected().isDone()) {
            return new PythonException("Cannot start Python for " + functions + ": " + tail);
        }
        return new PythonException(
                worker() + how(status, lastMemory),
                tail.isEmpty() ? "" : "The last of its standard error:\n" + tail);
    }

    private static String how(int status, long lastMemory) {
        if (status == Worker.UNKNOWN_STATUS) {
            return " lost its connection. If it runs in a container, look there for the cause.";
        } else if (status <= 128 || status > 128 + SIGNALS.size()) {
            return " exited with code " + status + " before its work was done.";
        }
        String signal = SIGNALS.get(status - 129);
        String killed = " was killed by SIG" + signal + " (exit code " + status + ").";
        return !signal.equals("KILL")
                ? killed
                : killed
                        + " This is often the out-of-memory killer"
                        + (lastMemory > 0
                                ? "; the worker last used " + (lastMemory >> 20) + " MB"
                                : "")
                        + ". Check the kernel's log or the container's events, and leave more memory outside the JVM.";
    }
}
