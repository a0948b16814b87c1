package dev.pybridge.operator;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** The operator's own metrics about batches. */
final class BatchMetrics {
    private final Counter rows;
    private final Counter batches;
    private final AtomicLong busyNanos = new AtomicLong();
    private volatile int batchSize;

    BatchMetrics(MetricGroup group, Gauge<Long> rowsInFlight) {
        rows = group.counter("rows");
        batches = group.counter("batches");
        group.gauge("batchSize", () -> batchSize);
        group.gauge("rowsInFlight", rowsInFlight);
        group.gauge("busyTimeMs", () -> busyNanos.get() / 1_000_000);
    }

    void sent(int size) {
        rows.inc(size);
        batches.inc();
        batchSize = size;
    }

    void busy(long nanos) {
        busyNanos.addAndGet(nanos);
    }
}
