package dev.pybridge.sql;

import org.apache.flink.table.utils.EncodingUtils;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.List;
import java.util.regex.Matcher;
import java.util.Optional;
import java.util.regex.Pattern;
import dev.pybridge.common.PythonException;
/** One statement of a script, without its semicolon. */
final class Statement {
    private static final Pattern REPORTED_LINE = Pattern.compile("\\b(?:at|From|At) line (\\d{1,9}), column");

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
        return text(index -> Optional.empty());
    }

    /** The text, with the string at each token index for which there is a replacement exchanged. */
    String text(IntFunction<Optional<String>> replacement) {
        StringBuilder text = new StringBuilder();
        int copied = tokens.get(0).start;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            Optional<String> value = token.kind == Token.Kind.STRING ? replacement.apply(i) : Optional.empty();
            if (value.isPresent()) {
                text.append(script, copied, token.start).append('\'').append(EncodingUtils.escapeSingleQuotes(value.get())).append('\'');
                copied = token.end;
            }
        }
        // Comments at the end are dropped, but not a hint.
        int last = tokens.get(tokens.size() - 1).end;
        return text.append(script, copied, script.substring(last, end).contains("/*+") ? end : last).toString();
    }

    /** A token as it was written. */
    String source(Token token) {
        return script.substring(token.start, token.end);
    }

    boolean startsWith(String... words) {
        return tokens.size() >= words.length && IntStream.range(0, words.length).allMatch(i -> tokens.get(i).is(words[i]));
    }

    /** Places an error in the script. Flink counts lines from the start of the statement. */
    ScriptException failure(Throwable cause) {
        if (cause instanceof ScriptException) {
            return (ScriptException) cause;
        }
        String message = String.valueOf(cause.getMessage());
        Matcher reported = REPORTED_LINE.matcher(message);
        int offset = reported.find() && !(cause instanceof PythonException) ? Integer.parseInt(reported.group(1)) - 1 : 0;
        return new ScriptException(file, tokens.get(0).line + offset, message, cause);
    }
}
