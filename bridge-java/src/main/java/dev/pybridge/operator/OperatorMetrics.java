package dev.pybridge.operator;

import dev.pybridge.worker.Lease;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** The operator's own metrics, under {@code python}. */
final class OperatorMetrics {
    private final Counter rows;
    private final Counter batches;
    private final AtomicLong busyNanos = new AtomicLong();
    private volatile int batchSize;

    OperatorMetrics(MetricGroup operator, List<Lease> leases, Gauge<Long> rowsInFlight) {
        MetricGroup group = operator.addGroup("python");
        rows = group.counter("rows");
        batches = group.counter("batches");
        group.gauge("batchSize", () -> batchSize);
        group.gauge("rowsInFlight", rowsInFlight);
        group.gauge("busyTimeMs", () -> busyNanos.get() / 1_000_000);
        group.gauge("workers", leases::size);
        group.gauge("workerMemoryBytes", () -> leases.stream().mapToLong(Lease::memory).sum());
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
