package dev.pybridge.it.support;

import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Meter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** Remembers the newest metric of each name that the embedded cluster registers. */
public final class Metrics implements MetricReporterFactory, MetricReporter {
    private static final Map<String, Metric> ALL = new ConcurrentHashMap<>();

    /** The value of a metric, by its name within an operator's group. */
    public static Number value(String name) {
        Metric metric = ALL.get(name);
        return metric instanceof Counter counter
                ? (Number) counter.getCount()
                : metric instanceof Meter meter
                        ? (Number) meter.getCount()
                        : metric == null ? null : (Number) ((Gauge<?>) metric).getValue();
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return this;
    }

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        String[] scope = group.getScopeComponents();
        if (group.getAllVariables().containsKey("<operator_name>") && scope.length > 6) {
            ALL.put(
                    String.join(".", Arrays.copyOfRange(scope, 6, scope.length)) + "." + name,
                    metric);
        }
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}
}
