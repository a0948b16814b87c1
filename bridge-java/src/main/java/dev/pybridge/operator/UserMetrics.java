package dev.pybridge.operator;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pybridge.worker.Lease;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.apache.flink.metrics.MeterView;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.SimpleCounter;

/**
 * Registers the functions' own metrics with Flink, and combines the values from a subtask's
 * workers.
 */
final class UserMetrics {
    private final MetricGroup operator;
    private final List<Lease> leases;
    private final Set<String> registered = new HashSet<>();
    private volatile Map<String, List<JsonNode>> reports = Map.of();

    UserMetrics(MetricGroup operator, List<Lease> leases) {
        this.operator = operator;
        this.leases = leases;
    }

    synchronized void refresh() {
        Map<String, List<JsonNode>> latest = new HashMap<>();
        for (Lease lease : leases) {
            lease.metrics()
                    .forEach(
                            metric ->
                                    latest.computeIfAbsent(
                                                    metric.get("scope")
                                                            + metric.get("name").asText(),
                                                    key -> new ArrayList<>())
                                            .add(metric));
        }
        reports = latest;
        latest.forEach(
                (key, metrics) -> {
                    if (registered.add(key)) {
                        register(key, metrics.get(0));
                    }
                });
    }

    private void register(String key, JsonNode metric) {
        MetricGroup group = operator;
        for (JsonNode level : metric.get("scope")) {
            group =
                    level.get(1).isNull()
                            ? group.addGroup(level.get(0).asText())
                            : group.addGroup(level.get(0).asText(), level.get(1).asText());
        }
        String name = metric.get("name").asText();
        switch (metric.get("kind").asText()) {
            case "counter":
                group.counter(name, new Total(key));
                break;
            case "meter":
                group.meter(name, new MeterView(new Total(key), metric.get("seconds").asInt()));
                break;
            case "gauge":
                group.gauge(
                        name,
                        () ->
                                values(key, "value")
                                        .findFirst()
                                        .map(JsonNode::numberValue)
                                        .orElse(0));
                break;
            default:
                MetricGroup summary = group.addGroup(name);
                summary.gauge("count", () -> (long) numbers(key, "count").sum());
                summary.gauge("sum", () -> numbers(key, "sum").sum());
                summary.gauge("min", () -> numbers(key, "min").min().orElse(0));
                summary.gauge("max", () -> numbers(key, "max").max().orElse(0));
                summary.gauge(
                        "mean", () -> numbers(key, "sum").sum() / numbers(key, "count").sum());
        }
    }

    private Stream<JsonNode> values(String key, String field) {
        return reports.getOrDefault(key, List.of()).stream().map(metric -> metric.path(field));
    }

    private DoubleStream numbers(String key, String field) {
        return values(key, field).mapToDouble(JsonNode::asDouble);
    }

    /** Only Python counts. */
    private final class Total extends SimpleCounter {
        private final String key;

        Total(String key) {
            this.key = key;
        }

        @Override
        public long getCount() {
            return values(key, "value").mapToLong(JsonNode::asLong).sum();
        }
    }
}
