package dev.pybridge.benchmark;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.flink.types.Row;

/** What {@code on_error} costs when no row fails, and the rate when one in a hundred does. */
final class ErrorPolicies {
    /**
     * Each function under "fail", "null" and "column", and then under the last two with bad rows.
     */
    static final List<List<Workload>> WORKLOADS =
            List.of(
                    underEachPolicy(
                            Workloads.ORDERS.variant(
                                    "parse JSON order items",
                                    "SELECT f0, f1 FROM src, LATERAL TABLE(%sitems(items))"),
                            r -> Row.of("[{\"sku\": ")),
                    underEachPolicy(
                            new Workload(
                                    "scalar division",
                                    "a BIGINT, b BIGINT",
                                    r -> Row.of((long) r.nextInt(), 1L + r.nextInt(1000)),
                                    "SELECT %squotient(a, b) FROM src"),
                            r -> Row.of(1L, 0L)),
                    underEachPolicy(
                            new Workload(
                                    "pandas, text to number",
                                    "v STRING",
                                    r -> Row.of(Integer.toString(r.nextInt())),
                                    "SELECT %spandas_number(v) FROM src"),
                            r -> Row.of("n/a")));

    private ErrorPolicies() {}

    static void measure(Predicate<String> wanted) throws IOException, InterruptedException {
        Report.header(
                "Error policies, in thousands of input rows a second",
                "workload",
                "fail",
                "null",
                "column",
                "null, 1% bad",
                "column, 1% bad");
        try (Engine bridge = new Engine(true, 2)) {
            for (List<Workload> variants : WORKLOADS) {
                String name = variants.get(0).name.replace(", fail", "");
                if (wanted.test(name)) {
                    List<Throughput.Measurement> rates =
                            variants.stream()
                                    .<Throughput.Measurement>map(
                                            each -> () -> Throughput.rate(bridge, each, Map.of()))
                                    .collect(toList());
                    // A new JVM's compiler would slow the first of them.
                    Throughput.inTurn(1, rates.subList(0, 3));
                    double[] found = Throughput.inTurn(Throughput.ROUNDS, rates.subList(0, 3));
                    double[] dirty = Throughput.inTurn(1, rates.subList(3, 5));
                    Report.row(
                            name,
                            found[0] / 1e3,
                            beside(found[1], found[0]),
                            beside(found[2], found[0]),
                            beside(dirty[0], found[0]),
                            beside(dirty[1], found[0]));
                }
            }
        }
    }

    private static String beside(double rate, double plain) {
        return String.format(Locale.ROOT, "%,.0f (%s)", rate / 1e3, Report.percent(rate / plain));
    }

    private static List<Workload> underEachPolicy(Workload clean, Function<Random, Row> bad) {
        List<Workload> variants = new ArrayList<>();
        for (String policy : List.of("fail", "null", "column")) {
            variants.add(
                    clean.variant(
                            clean.name + ", " + policy,
                            clean.query.replace("%s", "on_error_" + policy + "_")));
        }
        for (Workload tolerant : List.copyOf(variants.subList(1, 3))) {
            variants.add(
                    new Workload(
                            tolerant.name + ", 1% bad",
                            clean.columns,
                            r -> r.nextInt(100) == 0 ? bad.apply(r) : clean.generator.apply(r),
                            tolerant.query));
        }
        return variants;
    }
}
