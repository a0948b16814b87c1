package dev.pybridge.common;

/** A Python function, or the worker that runs it, failed. The cause holds Python's side of it. */
public final class PythonException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public PythonException(String message) {
        super(message);
    }

    public PythonException(String message, String pythonOutput) {
        super(message, pythonOutput.isEmpty() ? null : new Traceback(pythonOutput));
    }

    /** A Python traceback, or a worker's last output. It has no Java stack. */
    public static final class Traceback extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Traceback(String text) {
            super(text, null, false, false);
        }
    }
}
