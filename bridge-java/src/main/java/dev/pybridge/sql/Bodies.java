package dev.pybridge.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Gets the bodies of functions through those of Flink's tools that read SQL before the parser does.
 *
 * <p>They would take Python's quotes and semicolons for SQL's, and drop its tabs. So a body travels
 * percent-encoded between quotes of a reserved name, and our parser decodes it.
 */
public final class Bodies {
    private static final String QUOTE = "$pybridge_escaped$";

    /**
     * Nothing here opens a quote or a comment, ends a statement, or is unknown to Flink's lexer.
     */
    private static final Pattern HARMLESS = Pattern.compile("[\\w \n()\\[\\],.:=<>]");

    /** What a line reader passes on as it is, in any locale, and what cannot end a body early. */
    private static final Pattern PLAIN = Pattern.compile("[ -~\n&&[^$]]*+");

    private Bodies() {}

    /** Whether the text ends inside a body, which more text may close. */
    public static boolean endsInBody(String typed) {
        try {
            in(typed, true);
            return false;
        } catch (Lexer.UnclosedBody e) {
            return true;
        }
    }

    public static boolean hasBody(String sql) {
        return endsInBody(sql) || !in(sql, true).isEmpty();
    }

    /**
     * For whatever splits a script into statements.
     *
     * @throws ScriptException if a body is never closed
     */
    public static String escaped(String script) {
        return replacing(script, Bodies::escape);
    }

    /**
     * For a file that goes through a line reader, which echoes it. So most bodies stay readable.
     *
     * @throws ScriptException if a body is never closed
     */
    public static String escapedForLineReader(String file) {
        String text = Script.normalized(file);
        if (in(text, false).isEmpty()) {
            return file;
        }
        // This fails at a quote that is never closed, where the client would drop the rest without
        // a word.
        Script unused = Script.ofStatement(text);
        for (Token body : in(text, false)) {
            if (body.value.indexOf('\uFFFD') >= 0) {
                throw new ScriptException(
                        Script.NO_FILE,
                        body.line,
                        "The function's body is not UTF-8 text. Save the file as UTF-8.",
                        null);
            }
        }
        return withoutTabsBetweenTokens(
                replacing(text, body -> survivesReading(body) ? body : escape(body)));
    }

    /** The SQL client would take the next line for a part of this statement. */
    public static String withoutClosingComment(String statement) {
        List<Token> tokens = tokens(statement, false);
        Token last = tokens.get(tokens.size() - 1);
        return last.is(";") && statement.substring(last.end).strip().startsWith("--")
                ? statement.substring(0, last.end)
                : statement;
    }

    static String restored(String sql) {
        return replacing(
                sql,
                body ->
                        body.startsWith(QUOTE)
                                ? URLDecoder.decode(
                                        body.substring(
                                                QUOTE.length(), body.length() - QUOTE.length()),
                                        UTF_8)
                                : body);
    }

    private static boolean survivesReading(String body) {
        int quote = body.indexOf('$', 1) + 1;
        return PLAIN.matcher(body).region(quote, body.length() - quote).matches()
                && !endsInBody("CREATE FUNCTION AS " + body);
    }

    /** The body comes with its quotes, which are kept too. */
    private static String escape(String body) {
        if (body.startsWith(QUOTE)) {
            return body;
        }
        StringBuilder text = new StringBuilder(QUOTE);
        for (byte each : body.getBytes(UTF_8)) {
            String character = String.valueOf((char) (each & 0xff));
            text.append(
                    HARMLESS.matcher(character).matches()
                            ? character
                            : String.format(Locale.ROOT, "%%%02X", each));
        }
        return text.append(QUOTE).toString();
    }

    private static String replacing(String sql, UnaryOperator<String> change) {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (Token body : in(sql, false)) {
            text.append(sql, copied, body.start)
                    .append(change.apply(sql.substring(body.start, body.end)));
            copied = body.end;
        }
        return text.append(sql, copied, sql.length()).toString();
    }

    private static String withoutTabsBetweenTokens(String sql) {
        StringBuilder text = new StringBuilder();
        for (Token token : tokens(sql, false)) {
            text.append(sql.substring(text.length(), token.start).replace('\t', ' '))
                    .append(sql, token.start, token.end);
        }
        return text.append(sql, text.length(), sql.length()).toString();
    }

    private static List<Token> in(String sql, boolean mayContinue) {
        return sql.indexOf('$') < 0
                ? List.of()
                : tokens(sql, mayContinue).stream()
                        .filter(token -> token.kind == Token.Kind.BODY)
                        .collect(toList());
    }

    static List<Token> tokens(String sql, boolean mayContinue) {
        List<Token> tokens = new ArrayList<>();
        Lexer lexer = new Lexer(sql, Script.NO_FILE, mayContinue);
        try {
            for (Token token = lexer.next(); token != null; token = lexer.next()) {
                tokens.add(token);
            }
        } catch (Lexer.UnclosedBody e) {
            throw e;
        } catch (ScriptException unclosedSql) {
            // That is for Flink to judge, whose dialects quote in other ways.
        }
        return tokens;
    }
}
