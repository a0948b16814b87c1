package dev.pybridge.worker;

import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.Threads;
import dev.pybridge.environment.Launch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.flink.configuration.ReadableConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The warm workers of this JVM.
 *
 * <p>A used worker is never handed out again. Instead, the end of a lease starts a fresh one, which
 * imports its libraries, connects and waits.
 */
public final class WorkerPool {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerPool.class);
    private static final int MOST_IDLE = 32;
    private static final Deque<Idle> IDLE = new ArrayDeque<>();

    private WorkerPool() {}

    /** Starts a worker that a later lease can take. */
    public static void warm(Launch launch, ReadableConfig config) {
        Duration timeout = config.get(BridgeOptions.IDLE_TIMEOUT);
        if (timeout.isZero() || !launch.suitsOtherJobs()) {
            return;
        }
        try {
            Idle idle = new Idle(launch, Worker.start(launch, config));
            Optional<Idle> oldest;
            synchronized (IDLE) {
                idle.expiry = Threads.after(timeout, () -> expire(idle));
                IDLE.addLast(idle);
                oldest = Optional.of(IDLE.getFirst()).filter(first -> IDLE.size() > MOST_IDLE);
            }
            oldest.ifPresent(WorkerPool::expire);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IOException | RuntimeException e) {
            LOG.info("Could not start a Python worker in advance.", e);
        }
    }

    /** Ends all idle workers. */
    public static void clear() {
        List<Idle> all;
        synchronized (IDLE) {
            all = List.copyOf(IDLE);
        }
        all.forEach(WorkerPool::expire);
    }

    static Worker take(Launch launch, ReadableConfig config)
            throws IOException, InterruptedException {
        while (true) {
            Optional<Idle> match;
            synchronized (IDLE) {
                match = IDLE.stream().filter(idle -> idle.launch.equals(launch)).findFirst();
                match.ifPresent(WorkerPool::remove);
            }
            if (match.isEmpty()) {
                return Worker.start(launch, config);
            }
            Worker worker = match.get().worker;
            if (!worker.exit().isDone() && !worker.endpoint().broken().isDone()) {
                return worker;
            }
            worker.destroy();
        }
    }

    private static boolean remove(Idle idle) {
        synchronized (IDLE) {
            idle.expiry.cancel(false);
            return IDLE.remove(idle);
        }
    }

    private static void expire(Idle idle) {
        if (remove(idle)) {
            // Deleting a packed environment would hold up the timer.
            Threads.named("expiry").newThread(idle.worker::destroy).start();
        }
    }

    private static final class Idle {
        final Launch launch;
        final Worker worker;
        Future<?> expiry;

        Idle(Launch launch, Worker worker) {
            this.launch = launch;
            this.worker = worker;
        }
    }
}
