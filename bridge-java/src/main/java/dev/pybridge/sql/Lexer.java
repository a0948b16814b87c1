package dev.pybridge.sql;

import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds where quotes, comments and function bodies begin and end. What the words mean is left to
 * others.
 */
final class Lexer {
    private static final Pattern DOLLAR_QUOTE = Pattern.compile("\\$([A-Za-z_]\\w{0,63})?\\$");
    private static final Pattern AFTER_BODY =
            Pattern.compile(
                    "(?i)\\s*+(;[ \\t]*+$|\\z|LANGUAGE\\s+PYTHON\\b|HANDLER\\s*=?\\s*')",
                    Pattern.MULTILINE);

    private static final Set<String> BEFORE_FUNCTION =
            Set.of("CREATE", "ALTER", "OR", "REPLACE", "TEMPORARY", "SYSTEM", "AGGREGATE");

    private final String text;
    private final String file;
    private final boolean mayContinue;
    private int position;
    private int line = 1;
    private int counted;
    private boolean afterAs;

    /** Whether the statement has had only the words that can stand before FUNCTION. */
    private boolean inHeader = true;

    private boolean inCreateFunction;

    /** Text that may continue is what a user has typed so far. */
    Lexer(String text, String file, boolean mayContinue) {
        this.mayContinue = mayContinue;
        this.text = text;
        this.file = file;
    }

    /** Null at the end. */
    Token next() {
        skipSpaceAndComments();
        if (position == text.length()) {
            return null;
        }
        Token token = read();
        position = token.end;
        afterAs = token.is("AS");
        inCreateFunction = inCreateFunction ? !token.is(";") : inHeader && token.is("FUNCTION");
        inHeader = token.is(";") || (inHeader && BEFORE_FUNCTION.stream().anyMatch(token::is));
        return token;
    }

    /** The text ends inside the body of a function. */
    static final class UnclosedBody extends ScriptException {
        private static final long serialVersionUID = 1L;

        private UnclosedBody(String file, int line, String quote) {
            super(file, line, "The function body " + quote + " is never closed.", null);
        }
    }

    private Token read() {
        char first = text.charAt(position);
        if (first == '\'' || first == '`' || first == '"') {
            return quoted(first);
        }
        if (first == '$' && afterAs && inCreateFunction) {
            Matcher quote = DOLLAR_QUOTE.matcher(text).region(position, text.length());
            if (quote.lookingAt()) {
                return body(quote.group());
            }
        }
        int end = position + 1;
        if (!isWordPart(first)) {
            return token(Token.Kind.SYMBOL, String.valueOf(first), end);
        }
        boolean touchesBody = inCreateFunction && text.regionMatches(true, position, "AS$$", 0, 4);
        while (end < text.length()
                && isWordPart(text.charAt(end))
                && !(touchesBody && end == position + 2)) {
            end++;
        }
        return token(Token.Kind.WORD, text.substring(position, end), end);
    }

    private Token quoted(char quote) {
        int end = position;
        do {
            end = text.indexOf(quote, end + 1) + 1;
            if (end == 0) {
                throw unclosed("The quote " + quote);
            }
        } while (end < text.length() && text.charAt(end) == quote);
        String value =
                text.substring(position + 1, end - 1).replace("" + quote + quote, "" + quote);
        return token(quote == '\'' ? Token.Kind.STRING : Token.Kind.NAME, value, end);
    }

    private Token body(String quote) {
        int start = position + quote.length();
        int end = quote.equals("$$") ? endOfPython(start) : -1;
        if (end < 0) {
            // Then Python will say what is wrong with the body.
            end = text.indexOf(quote, start);
        }
        if (end < 0) {
            throw new UnclosedBody(file, line(), quote);
        }
        return token(Token.Kind.BODY, text.substring(start, end), end + quote.length());
    }

    /** The first $$ that is not in a Python string or comment, or -1 if a string is left open. */
    private int endOfPython(int start) {
        boolean inComment = false;
        for (int i = start; i < text.length(); i++) {
            char c = text.charAt(i);
            if (text.startsWith("$$", i)
                    && (!inComment
                            || AFTER_BODY.matcher(text).region(i + 2, text.length()).lookingAt())) {
                return i;
            } else if (c == '#' || c == '\n') {
                inComment = c == '#';
            } else if (!inComment && (c == '\'' || c == '"')) {
                String quote =
                        text.startsWith(String.valueOf(c).repeat(3), i)
                                ? String.valueOf(c).repeat(3)
                                : String.valueOf(c);
                for (i += quote.length();
                        !text.startsWith(quote, i);
                        i += text.charAt(i) == '\\' ? 2 : 1) {
                    if (i >= text.length() && quote.length() > 1 && mayContinue) {
                        throw new UnclosedBody(file, line(), "$$");
                    } else if (i >= text.length()
                            || (quote.length() == 1 && text.charAt(i) == '\n')) {
                        return -1;
                    }
                }
                i += quote.length() - 1;
            }
        }
        if (mayContinue) {
            throw new UnclosedBody(file, line(), "$$");
        }
        return -1;
    }

    private void skipSpaceAndComments() {
        while (position < text.length()) {
            if (Character.isWhitespace(text.charAt(position))) {
                position++;
            } else if (text.startsWith("--", position) || text.startsWith("//", position)) {
                int end = text.indexOf('\n', position);
                position = end < 0 ? text.length() : end;
            } else if (text.startsWith("/*", position)) {
                int end = text.indexOf("*/", position + 2);
                if (end < 0) {
                    throw unclosed("The comment /*");
                }
                position = end + 2;
            } else {
                return;
            }
        }
    }

    private Token token(Token.Kind kind, String value, int end) {
        return new Token(kind, value, position, end, line());
    }

    private ScriptException unclosed(String what) {
        return new ScriptException(file, line(), what + " is never closed.", null);
    }

    private int line() {
        for (; counted < position; counted++) {
            line += text.charAt(counted) == '\n' ? 1 : 0;
        }
        return line;
    }

    private static boolean isWordPart(char c) {
        return Character.isLetterOrDigit(c) || c == '_' || c == '$';
    }
}
