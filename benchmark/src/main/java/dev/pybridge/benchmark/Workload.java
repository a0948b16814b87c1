package dev.pybridge.benchmark;

import static java.util.stream.Collectors.toList;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/** A query over generated rows. */
final class Workload {
    final String name;
    final String columns;
    final Function<Random, Row> generator;
    final String query;

    /** What stock runs, where it cannot run the same. */
    String stockQuery;

    final Map<String, String> options = new HashMap<>();

    /**
     * Rates are taken between multiples of this, so that they cover whole bundles of tuned stock.
     */
    int step = 100_000;

    /** How many different rows the source cycles through. */
    int distinct = 1 << 14;

    /** Whether each row also has its number n, and a time ts of n milliseconds. */
    boolean isNumbered;

    Workload(String name, String columns, Function<Random, Row> generator, String query) {
        this.name = name;
        this.columns = columns;
        this.generator = generator;
        this.query = query;
        this.stockQuery = query;
    }

    Workload variant(String otherName, String otherQuery) {
        Workload variant = new Workload(otherName, columns, generator, otherQuery);
        variant.options.putAll(options);
        variant.isNumbered = isNumbered;
        return variant.inSteps(step, distinct);
    }

    Workload with(String key, String value) {
        options.put(key, value);
        return this;
    }

    Workload numbered() {
        isNumbered = true;
        return this;
    }

    Workload againstStock(String otherQuery) {
        stockQuery = otherQuery;
        return this;
    }

    Workload inSteps(int rows, int distinctRows) {
        step = rows;
        distinct = distinctRows;
        return this;
    }

    List<Row> rows(long seed) {
        Random random = new Random(seed);
        return Stream.generate(() -> generator.apply(random)).limit(distinct).collect(toList());
    }
}
