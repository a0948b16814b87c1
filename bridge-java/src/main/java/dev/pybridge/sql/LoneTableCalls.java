package dev.pybridge.sql;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Gives {@code FROM TABLE(f(...))} a one-row table on its left.
 *
 * <p>Without one, Flink's planner takes any table function for Java. The rewritten query means the
 * same for every function whose arguments are plain values.
 */
final class LoneTableCalls {
    private LoneTableCalls() {}

    /** Adds the edits for each such call of a function that the predicate accepts. */
    static void rewrite(
            Statement statement, Predicate<String> isUsers, Map<Integer, String> edits) {
        List<Token> tokens = statement.tokens;
        for (int from = 0; from + 5 < tokens.size(); from++) {
            int table = tokens.get(from + 1).is("LATERAL") ? from + 2 : from + 1;
            if (!tokens.get(from).is("FROM")
                    || !tokens.get(table).is("TABLE")
                    || !tokens.get(table + 1).is("(")
                    || !isUsers.test(tokens.get(table + 2).value)) {
                continue;
            }
            int end = table + 1;
            for (int depth = 1;
                    depth > 0 && ++end < tokens.size() && !tokens.get(end).is("TABLE"); ) {
                depth += tokens.get(end).is("(") ? 1 : tokens.get(end).is(")") ? -1 : 0;
            }
            if (end < tokens.size() && tokens.get(end).is(")")) {
                edits.put(from + 1, "");
                edits.put(
                        table, "(SELECT lone.* FROM (VALUES 0) AS one_row(one_row), LATERAL TABLE");
                edits.put(end, ") AS lone)");
            }
        }
    }
}
