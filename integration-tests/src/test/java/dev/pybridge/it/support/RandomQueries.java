package dev.pybridge.it.support;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Writes the query of a seed, in the notation of {@link Twins}. Every relation has x, y and z. */
public final class RandomQueries {
    private final Random random;
    private int aliases;

    private RandomQueries(long seed) {
        // The first numbers of neighbouring seeds are alike.
        random = new Random(new Random(seed).nextLong());
    }

    public static String of(long seed) {
        RandomQueries queries = new RandomQueries(seed);
        String query;
        do {
            query = queries.relation(queries.pick(1, 1, 2, 2, 3));
        } while (!query.matches(".*@(?!jvm).*") || query.split("@", -1).length > 7);
        return query;
    }

    private String relation(int depth) {
        if (depth == 0) {
            return "SELECT "
                    + pick("k AS x, n AS y, m AS z", "n AS x, m AS y, id AS z")
                    + " FROM t";
        }
        String a = "r" + aliases++;
        String b = "r" + aliases++;
        String from = "(" + relation(depth - 1) + ") AS " + a;
        Scope left = new Scope(a + ".x", a + ".y", a + ".z");
        Scope lateral = new Scope(a + ".x", a + ".y", b + ".i", b + ".i");
        Scope right = new Scope(b + ".x", b + ".y", b + ".z");
        Scope both = new Scope(a + ".y", a + ".z", b + ".y", b + ".z");
        String other = "(" + relation(0) + ") AS " + b;
        return switch (random.nextInt(16)) {
            case 0, 1, 2, 3, 4 -> left.select(from);
            case 5, 6 -> lateral.select(from + ", LATERAL " + left.table() + " AS " + b + "(i)");
            case 7 ->
                    lateral.select(
                            from
                                    + " LEFT JOIN LATERAL "
                                    + left.table()
                                    + " AS "
                                    + b
                                    + "(i) ON TRUE");
            case 8 ->
                    lateral.select(
                            from
                                    + " JOIN LATERAL "
                                    + left.table()
                                    + " AS "
                                    + b
                                    + "(i) ON "
                                    + new Scope(b + ".i").condition(1));
            case 9 ->
                    both.select(
                            "%s JOIN %s ON %s.x = %s.x AND %s"
                                    .formatted(from, other, a, b, both.condition(1)));
            case 10 ->
                    both.select(
                            "%s %s JOIN %s ON %s = %s"
                                    .formatted(
                                            from,
                                            pick("LEFT", "RIGHT", "FULL", "INNER"),
                                            other,
                                            left.call(1),
                                            right.column()));
            case 11 ->
                    "SELECT %1$s AS x, %6$s(%2$s) AS y, MAX(%3$s) AS z FROM %4$s%5$s GROUP BY %1$s"
                            .formatted(
                                    pick(left.column(), left.call(0)),
                                    left.number(2),
                                    left.number(1),
                                    from,
                                    left.where(),
                                    pick("SUM", "@total", "@total", "@series_total"));
            case 12 ->
                    "SELECT * FROM %s WHERE %s %s (SELECT %s FROM %s%s)"
                            .formatted(
                                    from,
                                    left.column(),
                                    pick("IN", "NOT IN"),
                                    right.call(1),
                                    other,
                                    right.where());
            case 13 -> left.select(from) + " UNION ALL " + left.select(from);
            case 14 ->
                    lateral.select(
                            "%s, (SELECT * FROM TABLE(@upto(#, 3)) WHERE i > 0) AS %s(i)"
                                    .formatted(from, b));
            default ->
                    "SELECT * FROM %s WHERE EXISTS (SELECT 1 FROM %s WHERE %s.x = %s.x AND %s)"
                            .formatted(from, other, a, b, right.condition(1));
        };
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** The columns that expressions may read, and the calls that they may repeat. */
    private final class Scope {
        private final String[] columns;
        private final List<String> calls = new ArrayList<>();

        Scope(String... columns) {
            this.columns = columns;
        }

        String select(String from) {
            return "SELECT %s AS x, %s AS y, %s AS z FROM %s%s"
                    .formatted(number(1), number(2), pick(column(), number(1)), from, where());
        }

        String where() {
            return random.nextBoolean() ? "" : " WHERE " + condition(2);
        }

        String table() {
            return "TABLE(@%s(#, %s))"
                    .formatted(
                            pick("upto", "upto", "stream", "jvm_upto"),
                            pick(column(), number(2), call(0)));
        }

        String column() {
            return pick(columns);
        }

        String number(int depth) {
            Supplier<String> number = () -> number(depth - 1);
            return switch (depth <= 0 ? random.nextInt(3) : random.nextInt(12)) {
                case 0, 1 -> column();
                case 2, 3, 4, 5 -> call(depth - 1);
                case 6 ->
                        "CASE WHEN %s THEN %s END".formatted(condition(depth - 1), call(depth - 1));
                case 7 ->
                        "CASE WHEN %s THEN %s WHEN %s THEN %s ELSE %s END"
                                .formatted(
                                        condition(depth - 1),
                                        number.get(),
                                        condition(0),
                                        call(0),
                                        number.get());
                case 8 ->
                        "IF(%s, %s, %s)"
                                .formatted(condition(depth - 1), number.get(), number.get());
                case 9 ->
                        "%s(%s, %s)"
                                .formatted(
                                        pick("COALESCE", "IFNULL", "NULLIF"),
                                        number.get(),
                                        call(depth - 1));
                case 10 ->
                        "(%s %s %s)"
                                .formatted(number.get(), pick("+", "-"), pick("1", number.get()));
                default -> "@jvm(#, %s)".formatted(number.get());
            };
        }

        String call(int depth) {
            if (!calls.isEmpty() && random.nextInt(5) < 2) {
                return calls.get(random.nextInt(calls.size()));
            }
            String argument = depth <= 0 ? column() : number(depth);
            String call =
                    switch (random.nextInt(12)) {
                        case 0, 1, 2, 3 -> "@plain(#, %s)".formatted(argument);
                        case 4, 5 -> "@later(#, %s)".formatted(argument);
                        case 6 -> "@series(#, %s)".formatted(argument);
                        case 7 -> "@arrow(%s, #)".formatted(argument);
                        case 8 -> "@filled(#, %s)".formatted(argument);
                        case 9 -> "@both(#, %s, %s)".formatted(argument, pick("2", column()));
                        case 10 -> "@array(#, %s)[%s]".formatted(argument, pick(1, 2));
                        default -> "(@pair(#, %s)).%s".formatted(argument, pick("a", "b"));
                    };
            calls.add(call);
            return call;
        }

        String condition(int depth) {
            return switch (depth <= 0 ? random.nextInt(6) : random.nextInt(11)) {
                case 0, 1 ->
                        "%s %s %d".formatted(column(), pick("<>", ">", "<"), 1 + random.nextInt(5));
                case 2 -> column() + pick(" IS NULL", " IS NOT NULL", " IS NOT NULL");
                case 3, 4 ->
                        "%s %s %s"
                                .formatted(
                                        call(depth - 1),
                                        pick("<>", ">", "<="),
                                        pick("2", "4", column()));
                case 5 -> "@odd(#, %s)".formatted(depth <= 0 ? column() : number(depth - 1));
                case 6, 7 -> "(%s AND %s)".formatted(condition(depth - 1), condition(depth - 1));
                case 8, 9 -> "(%s OR %s)".formatted(condition(depth - 1), condition(depth - 1));
                default -> "NOT (%s)".formatted(condition(depth - 1));
            };
        }
    }
}
