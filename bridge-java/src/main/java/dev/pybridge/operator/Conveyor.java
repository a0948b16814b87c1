package dev.pybridge.operator;

import dev.pybridge.arrow.Columns;
import dev.pybridge.common.PythonException;
import dev.pybridge.common.Threads;
import dev.pybridge.transport.Reply;
import dev.pybridge.worker.Lease;
import dev.pybridge.worker.Signal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.RunnableWithException;

/**
 * Moves rows to the workers in batches, and their results to the emitter in input order.
 *
 * <p>Every method runs on the operator's thread, or under its lock. docs/design.md says what is
 * bounded, and why.
 */
final class Conveyor implements AutoCloseable {
    /** Of the arguments of one row. The worker has the same limit for a result. */
    private static final long MOST_ROW_BYTES = 128 << 20;

    private static final int BATCHES_PER_WORKER = 3;
    private static final long BYTES_PER_WORKER = 8 << 20;

    /**
     * Part batches are at least this far apart, so that a busy stream does not fall into tiny ones.
     */
    private static final Duration LINGER = Duration.ofMillis(2);

    private final List<String> functions;
    private final List<Lease> leases;
    private final Signal signal;
    private final Columns arguments;
    private final Emitter emitter;
    private final BatchSizer sizer;
    private final OperatorMetrics metrics;
    private final Deque<Batch> inFlight = new ArrayDeque<>();
    private final int[] load;

    private Batch filling = new Batch(null);
    private long accepted;
    private long bytesInFlight;
    private long lastSent = System.nanoTime() - LINGER.toNanos();
    private Future<?> reminder = CompletableFuture.completedFuture(null);
    private long reminderDue = lastSent;

    Conveyor(
            List<String> functions,
            List<Lease> leases,
            Signal signal,
            Columns arguments,
            Emitter emitter,
            BatchSizer sizer,
            MetricGroup metricGroup) {
        this.functions = functions;
        this.leases = leases;
        this.signal = signal;
        this.arguments = arguments;
        this.emitter = emitter;
        this.sizer = sizer;
        this.load = new int[leases.size()];
        this.metrics =
                new OperatorMetrics(metricGroup, leases, () -> accepted - emitter.finished());
    }

    /** Blocks, emitting, only while no worker has room. */
    void add(StreamRecord<RowData> record, BinaryRowData kept) throws Exception {
        long bytes = arguments.append(record.getValue());
        if (bytes > MOST_ROW_BYTES) {
            throw new PythonException(
                    "The arguments of "
                            + String.join(", ", functions)
                            + " take "
                            + (bytes >> 20)
                            + " MB in one row, which is above the limit of "
                            + (MOST_ROW_BYTES >> 20)
                            + " MB.");
        }
        filling.add(kept, record, bytes);
        accepted++;
        if (filling.size() >= sizer.rows() || filling.bytes() >= BatchSizer.MOST_BYTES) {
            sendWhenThereIsRoom();
        } else if (filling.size() == 1) {
            sendIfIdle();
        }
    }

    /** Runs the action after the results of all rows so far. */
    void inOrder(boolean isWatermark, RunnableWithException action) throws Exception {
        emitter.after(accepted, isWatermark, action);
    }

    /** Emits what has arrived, and feeds an idle worker. Never waits for one. */
    void advance() throws Exception {
        while (emitOne()) {
            // Sending between replies keeps the worker busy during a long emission.
            sendIfIdle();
        }
        sendIfIdle();
    }

    /** Returns when nothing is left in the operator. */
    void drain() throws Exception {
        if (filling.size() > 0) {
            sendWhenThereIsRoom();
        }
        while (!inFlight.isEmpty()) {
            emitOrWait();
        }
    }

    @Override
    public void close() throws Exception {
        reminder.cancel(false);
        IOUtils.closeAll(arguments, emitter);
    }

    private void sendWhenThereIsRoom() throws Exception {
        while (load[leastLoaded()] >= BATCHES_PER_WORKER
                || (load[leastLoaded()] > 0 && bytesInFlight >= BYTES_PER_WORKER * load.length)) {
            emitOrWait();
        }
        send(leastLoaded());
    }

    private void sendIfIdle() throws IOException {
        int worker = leastLoaded();
        if (filling.size() == 0 || load[worker] > 0) {
            return;
        }
        long now = System.nanoTime();
        long due = lastSent + LINGER.toNanos();
        if (now - due >= 0) {
            send(worker);
        } else if (now - reminderDue >= 0) {
            reminderDue = due;
            reminder = Threads.after(Duration.ofNanos(due - now), signal::raise);
        }
    }

    private void send(int worker) throws IOException {
        Batch batch = filling;
        filling = new Batch(batch);
        batch.worker = worker;
        inFlight.addLast(batch);
        load[worker]++;
        bytesInFlight += batch.bytes();
        leases.get(worker).send(arguments.serialize(), batch.size());
        lastSent = System.nanoTime();
        metrics.sent(batch.size());
    }

    private int leastLoaded() {
        int best = 0;
        for (int i = 1; i < load.length; i++) {
            best = load[i] < load[best] ? i : best;
        }
        return best;
    }

    private void emitOrWait() throws Exception {
        if (!emitOne()) {
            signal.await();
        }
    }

    private boolean emitOne() throws Exception {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        for (Lease lease : leases) {
            lease.check();
        }
        Batch batch = inFlight.peekFirst();
        Reply reply = batch == null ? null : leases.get(batch.worker).poll();
        if (reply == null) {
            return false;
        }
        long start = System.nanoTime();
        emitter.emit(batch, reply);
        batch.nanos += reply.busyNanos() + System.nanoTime() - start;
        batch.resultBytes += reply.bytes();
        metrics.busy(reply.busyNanos());
        boolean complete = batch.finished == batch.size();
        sizer.observe(batch.finished, batch.nanos, batch.resultBytes, complete);
        if (complete) {
            inFlight.removeFirst();
            load[batch.worker]--;
            bytesInFlight -= batch.bytes();
        }
        return true;
    }
}
