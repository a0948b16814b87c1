package dev.pybridge.operator;

import dev.pybridge.common.PythonException;
import java.util.List;

/** What a user is told about a row that is too large for the bridge, or for the heap. */
final class LargeRows {
    /** Of the arguments of one row. The worker has the same limit for a result. */
    private static final long MOST_BYTES = 128 << 20;

    /** Below this, a row is not what has filled the heap. */
    private static final long LARGE_BYTES = 4 << 20;

    /** Flink's own copies and its encoder's buffer among them. */
    private static final int COPIES = 10;

    private LargeRows() {}

    static void requireWithinLimit(long bytes, List<String> functions) {
        if (bytes > MOST_BYTES) {
            throw new PythonException(
                    "The arguments of "
                            + String.join(", ", functions)
                            + " take "
                            + (bytes >> 20)
                            + " MB in one row, which is above the limit of "
                            + (MOST_BYTES >> 20)
                            + " MB.");
        }
    }

    /** Throws the error itself if the row is small. A row of unknown size has -1. */
    static PythonException explained(OutOfMemoryError error, long bytes) {
        if (bytes >= 0 && bytes < LARGE_BYTES) {
            throw error;
        }
        return new PythonException(
                "The heap of "
                        + (Runtime.getRuntime().maxMemory() >> 20)
                        + " MB ran out ("
                        + error.getMessage()
                        + ") while a row"
                        + (bytes < 0 ? "" : " of " + (bytes >> 20) + " MB")
                        + " was passed to or from a Python function. A row needs up to "
                        + COPIES
                        + " times its size. Raise taskmanager.memory.task.heap.size, or for embedded Flink the JVM's -Xmx, as in JAVA_OPTS=-Xmx4g.");
    }
}
