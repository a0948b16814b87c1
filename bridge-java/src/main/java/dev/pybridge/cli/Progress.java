package dev.pybridge.cli;

import dev.pybridge.common.SystemScheduler;
import java.time.Duration;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/**
 * One line on a terminal, for a job that takes a while: its time, and the rows that its sources
 * have read.
 */
public final class Progress implements AutoCloseable {
    private static final boolean ON_TERMINAL = Boolean.getBoolean("pybridge.terminal");
    private static final Set<Counter> SOURCES = ConcurrentHashMap.newKeySet();
    private static final String ERASE = "\r\033[K";

    private final long start = System.nanoTime();
    private final SystemScheduler timer = new SystemScheduler();
    private boolean shown;
    private boolean closed;

    Progress() {
        if (ON_TERMINAL) {
            timer.every(Duration.ofSeconds(1), this::show);
        }
    }

    static void configure(Configuration config) {
        if (ON_TERMINAL) {
            config.setString("metrics.reporter.progress.factory.class", Reporter.class.getName());
        }
    }

    @Override
    public synchronized void close() {
        timer.close();
        closed = true;
        SOURCES.clear();
        System.err.print(shown ? ERASE : "");
    }

    private synchronized void show() {
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
        long rows = SOURCES.stream().mapToLong(Counter::getCount).sum();
        if (!closed && seconds >= 2) {
            // The cursor goes back, so that other output overwrites the line instead of following
            // it.
            System.err.printf(
                    Locale.ROOT,
                    "%sRunning for %d:%02d, %,d rows read. Ctrl-C cancels.\r",
                    ERASE,
                    seconds / 60,
                    seconds % 60,
                    rows);
            shown = true;
        }
    }

    /** Collects the sources' counters. Public for Flink's service loader. */
    public static final class Reporter implements MetricReporterFactory, MetricReporter {
        @Override
        public MetricReporter createMetricReporter(Properties properties) {
            return this;
        }

        @Override
        public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
            if (name.equals("numRecordsOut")
                    && group.getAllVariables()
                            .getOrDefault("<operator_name>", "")
                            .startsWith("Source")) {
                SOURCES.add((Counter) metric);
            }
        }

        @Override
        public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

        @Override
        public void open(MetricConfig config) {}

        @Override
        public void close() {}
    }
}
