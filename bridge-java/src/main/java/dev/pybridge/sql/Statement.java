package dev.pybridge.sql;

import dev.pybridge.common.PythonException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One statement of a script, without its semicolon. */
final class Statement {
    private static final Pattern REPORTED_LINE =
            Pattern.compile("\\b(?:at|From|At) line (\\d{1,9}), column");

    final List<Token> tokens;
    final String file;
    private final String script;
    private final int end;

    Statement(String script, String file, List<Token> tokens, int end) {
        this.script = script;
        this.file = file;
        this.tokens = tokens;
        this.end = end;
    }

    String text() {
        return text(Map.of());
    }

    /** The text, with the tokens at some indexes replaced. */
    String text(Map<Integer, String> edits) {
        StringBuilder text = new StringBuilder();
        int copied = tokens.get(0).start;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (edits.containsKey(i)) {
                text.append(script, copied, token.start).append(edits.get(i));
                copied = token.end;
            }
        }
        // Comments at the end are dropped, but not a hint.
        int last = tokens.get(tokens.size() - 1).end;
        return text.append(script, copied, script.substring(last, end).contains("/*+") ? end : last)
                .toString();
    }

    /** The text from the token at this index to the last. */
    String textFrom(int index) {
        return script.substring(tokens.get(index).start, tokens.get(tokens.size() - 1).end);
    }

    /** A token as it was written. */
    String source(Token token) {
        return script.substring(token.start, token.end);
    }

    boolean startsWith(String... words) {
        return tokens.size() >= words.length
                && IntStream.range(0, words.length).allMatch(i -> tokens.get(i).is(words[i]));
    }

    /** Places an error in the script. Flink counts lines from the start of the statement. */
    ScriptException failure(Throwable cause) {
        if (cause instanceof ScriptException) {
            return (ScriptException) cause;
        }
        Optional<PythonException> python = PythonException.in(cause);
        String message =
                python.isPresent() ? python.get().getMessage() : String.valueOf(cause.getMessage());
        Matcher reported = REPORTED_LINE.matcher(message);
        int offset =
                reported.find() && python.isEmpty() ? Integer.parseInt(reported.group(1)) - 1 : 0;
        return new ScriptException(file, tokens.get(0).line + offset, message, cause);
    }
}
