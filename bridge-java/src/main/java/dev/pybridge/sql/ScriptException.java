package dev.pybridge.sql;

/** A statement could not be read or run. The message starts with its file and line. */
public class ScriptException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String location;

    ScriptException(String file, int line, String message, Throwable cause) {
        super(file + ":" + line + ": " + message, cause);
        this.location = file + ":" + line;
    }

    public String location() {
        return location;
    }
}
