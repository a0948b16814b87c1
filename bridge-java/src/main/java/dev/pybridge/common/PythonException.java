package dev.pybridge.common;

import java.util.Optional;
import org.apache.flink.util.ExceptionUtils;

/** A Python function, or the worker that runs it, failed. The cause holds Python's side of it. */
public final class PythonException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public PythonException(String message) {
        super(message);
    }

    public PythonException(String message, String pythonOutput) {
        super(message, pythonOutput.isEmpty() ? null : new Traceback(message, pythonOutput));
    }

    /** The one among an error's causes, also if it came from another process. */
    public static Optional<PythonException> in(Throwable error) {
        return ExceptionUtils.findSerializedThrowable(
                error, PythonException.class, PythonException.class.getClassLoader());
    }

    /** A Python traceback, or a worker's last output. */
    public static final class Traceback extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final String summary;

        private Traceback(String summary, String text) {
            super(text);
            this.summary = summary;
        }

        /**
         * Flink's SQL client shows only the last cause of a printed stack, so that has to say all.
         */
        @Override
        @SuppressWarnings("OverrideThrowableToString")
        public String toString() {
            return summary + "\n" + getMessage();
        }
    }
}
