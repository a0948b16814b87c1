package dev.pybridge.sql;

/** A piece of SQL text that is neither space nor comment. */
final class Token {
    enum Kind {
        WORD,
        /** In backticks. */
        NAME,
        STRING,
        /** Between dollar quotes. */
        BODY,
        SYMBOL
    }

    final Kind kind;

    /** Without its quotes. */
    final String value;

    final int start;
    final int end;
    final int line;

    Token(Kind kind, String value, int start, int end, int line) {
        this.kind = kind;
        this.value = value;
        this.start = start;
        this.end = end;
        this.line = line;
    }

    /** Whether it is this keyword, in any case, or this symbol. */
    boolean is(String text) {
        return (kind == Kind.WORD || kind == Kind.SYMBOL) && value.equalsIgnoreCase(text);
    }

    boolean isString(String text) {
        return kind == Kind.STRING && value.equalsIgnoreCase(text);
    }
}
