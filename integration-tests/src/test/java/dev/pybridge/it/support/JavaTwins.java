package dev.pybridge.it.support;

import static java.util.stream.Collectors.joining;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.functions.AggregateFunction;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.TableAggregateFunction;
import org.apache.flink.table.functions.TableFunction;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/**
 * The functions of {@code released/saved_functions.py} in Java, whose results are the right ones.
 */
public final class JavaTwins {
    public static final Map<String, Class<? extends UserDefinedFunction>> BY_NAME =
            Map.ofEntries(
                    Map.entry("plus_one", PlusOne.class),
                    Map.entry("doubled", Doubled.class),
                    Map.entry("odd_or_null", OddOrNull.class),
                    Map.entry("pair_of", PairOf.class),
                    Map.entry("width", Width.class),
                    Map.entry("dated", Dated.class),
                    Map.entry("later", Later.class),
                    Map.entry("upto", Upto.class),
                    Map.entry("total", Total.class),
                    Map.entry("pandas_total", Total.class),
                    Map.entry("variety", Variety.class),
                    Map.entry("listed", Listed.class),
                    Map.entry("top_two", TopTwo.class));

    private JavaTwins() {}

    public static class PlusOne extends ScalarFunction {
        public Integer eval(Integer n) {
            return n == null ? null : n + 1;
        }
    }

    public static class Doubled extends ScalarFunction {
        public Integer eval(Integer n) {
            return n == null ? null : n * 2;
        }
    }

    public static class OddOrNull extends ScalarFunction {
        public Integer eval(Integer n) {
            return n == null || n % 2 == 0 ? null : n;
        }
    }

    public static class PairOf extends ScalarFunction {
        public Integer[] eval(Integer n) {
            return new Integer[] {n, n};
        }
    }

    public static class Width extends ScalarFunction {
        public Integer eval(String text) {
            return text.length();
        }
    }

    public static class Dated extends ScalarFunction {
        public Integer eval(Integer n, LocalDate day, LocalDateTime moment, String text) {
            return n + day.getDayOfMonth() + moment.getSecond() + text.length();
        }
    }

    public static class Later extends ScalarFunction {
        public Integer eval(Integer n) {
            return n == null ? null : n + 100;
        }
    }

    @FunctionHint(output = @DataTypeHint("ROW<i INT>"))
    public static class Upto extends TableFunction<Row> {
        public void eval(Integer n) {
            IntStream.range(0, n == null ? 0 : n).forEach(i -> collect(Row.of(i)));
        }
    }

    public static class Sum {
        public long total;
        public long count;
    }

    public static class Total extends AggregateFunction<Long, Sum> {
        @Override
        public Sum createAccumulator() {
            return new Sum();
        }

        public void accumulate(Sum sum, Integer n) {
            sum.total += n == null ? 0 : n;
            sum.count += n == null ? 0 : 1;
        }

        public void retract(Sum sum, Integer n) {
            sum.total -= n == null ? 0 : n;
            sum.count -= n == null ? 0 : 1;
        }

        public void merge(Sum sum, Iterable<Sum> others) {
            for (Sum other : others) {
                sum.total += other.total;
                sum.count += other.count;
            }
        }

        @Override
        public Long getValue(Sum sum) {
            return sum.count == 0 ? null : sum.total;
        }
    }

    public static class Texts {
        public List<String> all = new ArrayList<>();
    }

    public static class Variety extends AggregateFunction<String, Texts> {
        @Override
        public Texts createAccumulator() {
            return new Texts();
        }

        public void accumulate(Texts texts, String text) {
            texts.all.add(text);
        }

        public void merge(Texts texts, Iterable<Texts> others) {
            others.forEach(other -> texts.all.addAll(other.all));
        }

        @Override
        public String getValue(Texts texts) {
            return Set.copyOf(texts.all).size()
                    + " "
                    + texts.all.stream().max(String::compareTo).orElse("");
        }
    }

    public static class Numbers {
        public List<Integer> all = new ArrayList<>();
    }

    public static class Listed extends AggregateFunction<String, Numbers> {
        @Override
        public Numbers createAccumulator() {
            return new Numbers();
        }

        public void accumulate(Numbers numbers, Integer n) {
            numbers.all.add(n);
        }

        public void merge(Numbers numbers, Iterable<Numbers> others) {
            others.forEach(other -> numbers.all.addAll(other.all));
        }

        @Override
        public String getValue(Numbers numbers) {
            return numbers.all.stream().sorted().map(String::valueOf).collect(joining(" "));
        }
    }

    @FunctionHint(output = @DataTypeHint("ROW<place INT, best INT>"))
    public static class TopTwo extends TableAggregateFunction<Row, Numbers> {
        @Override
        public Numbers createAccumulator() {
            return new Numbers();
        }

        public void accumulate(Numbers numbers, Integer n) {
            numbers.all.add(n);
        }

        public void emitValue(Numbers numbers, Collector<Row> out) {
            List<Integer> best =
                    numbers.all.stream().sorted(Comparator.reverseOrder()).limit(2).toList();
            IntStream.range(0, best.size())
                    .forEach(place -> out.collect(Row.of(place, best.get(place))));
        }
    }
}
