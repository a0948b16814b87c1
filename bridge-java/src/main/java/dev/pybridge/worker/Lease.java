package dev.pybridge.worker;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.Json;
import dev.pybridge.common.PythonException;
import dev.pybridge.common.Threads;
import dev.pybridge.environment.Launch;
import dev.pybridge.transport.Bundle;
import dev.pybridge.transport.Reply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.util.TimeUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One worker, running one plan for one consuming thread. Every way in which it can fail surfaces in
 * {@link #check}.
 */
public final class Lease implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
    private static final Duration START_LIMIT = Duration.ofMinutes(2);
    private static final Duration INSTALL_LIMIT = Duration.ofHours(1);

    /**
     * How long a worker gets to close its functions and exit, once nobody waits for its results.
     */
    private static final Duration GRACE = Duration.ofSeconds(3);

    private final Launch launch;
    private final ReadableConfig config;
    private final String functions;
    private final Signal signal;
    private final Duration stallTimeout;
    private final Worker worker;
    private final Queue<Reply> inbox = new ConcurrentLinkedQueue<>();
    private final AtomicReference<PythonException> failure = new AtomicReference<>();
    private final List<Future<?>> timers = new ArrayList<>();

    private Bundle bundle;
    private volatile JsonNode report = Json.object();
    private volatile boolean asking;
    private volatile boolean ended;
    private volatile boolean finished;
    private volatile boolean abandoned;
    private volatile boolean killed;
    private volatile boolean opening = true;
    private final AtomicInteger pendingInputs = new AtomicInteger();
    private volatile long lastProgress;
    private long stallReportedFor;

    /** Takes a warm worker or starts one, without waiting for it. */
    public Lease(Launch launch, ReadableConfig config, List<String> functionNames, Signal signal)
            throws IOException, InterruptedException {
        this.launch = launch;
        this.config = config;
        this.functions =
                functionNames.stream().map(name -> "'" + name + "'").collect(joining(", "));
        this.signal = signal;
        this.stallTimeout = config.get(BridgeOptions.STALL_TIMEOUT);
        if (stallTimeout.toMillis() < 100) {
            throw new IllegalConfigurationException(
                    "python.bridge.stall.timeout must be 100 ms or more.");
        }
        worker = WorkerPool.take(launch, config);
        worker.output().tag(String.join(", ", functionNames));
    }

    /**
     * Waits for the worker to connect, and gives it the plan. Its first reply says that it is
     * ready.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks only record the news.
    public void start(ObjectNode plan) throws InterruptedException {
        CompletableFuture<Void> connected = worker.endpoint().connected();
        connected.thenRun(signal::raise);
        worker.exit()
                .thenAccept(
                        status -> {
                            if (!finished && !killed) {
                                fail(worker.obituary(functions, status, memory()));
                            }
                        });
        Duration limit = launch.settings().has("requirements") ? INSTALL_LIMIT : START_LIMIT;
        Future<?> deadline =
                Threads.after(
                        limit,
                        () ->
                                fail(
                                        new PythonException(
                                                "The Python worker for "
                                                        + functions
                                                        + " did not start within "
                                                        + limit.toMinutes()
                                                        + " minutes.",
                                                worker.output().tail())));
        timers.add(deadline);
        awaitUntil(connected::isDone);
        deadline.cancel(false);

        plan.put("stallSeconds", stallTimeout.toMillis() / 1000.0)
                .set("logLevels", Json.tree(LogLevels.of(config)));
        lastProgress = System.nanoTime();
        bundle = worker.endpoint().start(Json.bytes(plan), this::receive);
        bundle.outcome().thenAccept(this::conclude);
        timers.add(Threads.every(watchPeriod(), this::watch));
    }

    public void send(ByteBuffer rows, int count) {
        if (pendingInputs.get() == 0) {
            lastProgress = System.nanoTime();
        }
        pendingInputs.addAndGet(count);
        bundle.send(rows);
    }

    /** The next reply, or null. */
    public Reply poll() {
        Reply reply = inbox.peek();
        if (reply != null) {
            lastProgress = System.nanoTime();
            pendingInputs.addAndGet(-reply.inputs());
            opening = false;
            inbox.remove();
            bundle.request(1);
        }
        return reply;
    }

    public Reply take() throws InterruptedException {
        awaitUntil(() -> !inbox.isEmpty());
        return poll();
    }

    public void check() {
        PythonException failed = failure.get();
        if (failed != null) {
            throw failed;
        }
    }

    /** Has the worker close its functions. */
    public void endInput() {
        if (bundle != null && !ended) {
            lastProgress = System.nanoTime();
            ended = true;
            bundle.endInput();
        }
    }

    public void awaitFinished() throws InterruptedException {
        awaitUntil(() -> finished);
    }

    /** The worker's last account of its user metrics. */
    public JsonNode metrics() {
        return report.path("metrics");
    }

    public long memory() {
        return report.path("memory").asLong();
    }

    /**
     * Tells the worker to wind down, dropping its results. Lets several workers use their grace at
     * once.
     */
    public void abandon() {
        if (bundle != null && !abandoned) {
            abandoned = true;
            bundle.request(Integer.MAX_VALUE);
            endInput();
        }
    }

    @Override
    public void close() {
        timers.forEach(timer -> timer.cancel(false));
        abandon();
        if (bundle != null) {
            long left = GRACE.toNanos() - (finished ? 0 : System.nanoTime() - lastProgress);
            CompletableFuture<Boolean> exited = worker.exit().thenApply(status -> true);
            Future<?> limit = Threads.after(Duration.ofNanos(left), () -> exited.complete(false));
            // Not interruptible, since a task that is being cancelled is interrupted all the time.
            if (!exited.join()) {
                LOG.info(
                        "The Python worker for {} did not exit within {} s, and is killed.",
                        functions,
                        GRACE.toSeconds());
            }
            limit.cancel(false);
            WorkerPool.warm(launch, config);
        }
        killed = true;
        worker.destroy();
    }

    private void awaitUntil(BooleanSupplier condition) throws InterruptedException {
        for (check(); !condition.getAsBoolean(); check()) {
            signal.await();
        }
    }

    private void receive(Reply reply) {
        if (!abandoned) {
            inbox.add(reply);
            signal.raise();
        }
    }

    private void conclude(JsonNode outcome) {
        if (outcome.has("summary")) {
            String who =
                    outcome.hasNonNull("function")
                            ? "Python function '" + outcome.get("function").asText() + "'"
                            : "The Python worker for " + functions;
            fail(
                    new PythonException(
                            who + " failed: " + outcome.get("summary").asText(),
                            outcome.path("traceback").asText()));
        } else {
            report = outcome;
            finished = true;
            signal.raise();
        }
    }

    private void fail(PythonException error) {
        if (failure.compareAndSet(null, error)) {
            if (abandoned) {
                LOG.warn("While it was being stopped: {}", error.getMessage(), error.getCause());
            }
            signal.raise();
        }
    }

    private Duration watchPeriod() {
        return Collections.min(List.of(Duration.ofSeconds(1), stallTimeout.dividedBy(4)));
    }

    private void watch() {
        if (finished || failure.get() != null) {
            return;
        }
        if (!asking && !ended) {
            asking = true;
            bundle.progress()
                    .thenAccept(
                            latest -> {
                                if (!finished) {
                                    report = latest;
                                }
                                asking = false;
                                signal.raise();
                            });
        }
        boolean owed = inbox.isEmpty() && (opening || ended || pendingInputs.get() > 0);
        long since = lastProgress;
        // By then the worker's watchdog has dumped the stack.
        if (owed
                && since != stallReportedFor
                && System.nanoTime() - since
                        > stallTimeout.plus(watchPeriod().multipliedBy(2)).toNanos()) {
            stallReportedFor = since;
            String message =
                    "Python function "
                            + functions
                            + " has made no progress for "
                            + TimeUtils.formatWithHighestUnit(stallTimeout)
                            + " (python.bridge.stall.timeout).";
            if (config.get(BridgeOptions.STALL_FAILS)) {
                fail(new PythonException(message, worker.output().takeStack()));
            } else {
                LOG.warn("{}\n{}", message, worker.output().takeStack());
            }
        }
    }
}
