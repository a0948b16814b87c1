package dev.pybridge.worker;

import static java.util.stream.Collectors.toList;

import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.SystemScheduler;
import dev.pybridge.environment.SharedFolders;
import dev.pybridge.environment.WorkerCommand;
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
 * Workers that wait for a job.
 *
 * <p>A used worker is never handed out again. Instead, its end starts a fresh one, which imports
 * its libraries, connects and waits.
 */
public final class WarmWorkers {
    private static final Logger LOG = LoggerFactory.getLogger(WarmWorkers.class);

    private final SharedFolders folders;
    private final SystemScheduler timers = new SystemScheduler();
    private final Deque<Idle> waiting = new ArrayDeque<>();

    WarmWorkers(SharedFolders folders) {
        this.folders = folders;
    }

    /** Ends them all. */
    public void clear() {
        List<Idle> all;
        synchronized (this) {
            all = List.copyOf(waiting);
        }
        all.forEach(this::expire);
    }

    /** Starts a worker that {@link #take} can give out later. */
    void add(WorkerCommand command, ReadableConfig config) {
        Duration timeout = config.get(BridgeOptions.IDLE_TIMEOUT);
        int most = config.get(BridgeOptions.IDLE_WORKERS);
        synchronized (this) {
            boolean hasEnough =
                    waiting.stream().filter(idle -> idle.command.equals(command)).count() >= most;
            if (timeout.isZero() || hasEnough || !command.suitsOtherJobs()) {
                return;
            }
        }
        try {
            Idle idle = new Idle(command, Worker.startLocal(command));
            List<Idle> surplus;
            synchronized (this) {
                idle.expiry = timers.after(timeout, () -> expire(idle));
                waiting.addLast(idle);
                surplus =
                        waiting.stream()
                                .limit(Math.max(0, waiting.size() - most))
                                .collect(toList());
            }
            surplus.forEach(this::expire);
        } catch (IOException | RuntimeException e) {
            LOG.info("Could not start a Python worker in advance.", e);
        }
    }

    /** A warm worker, or else one that has just been started. */
    Worker take(WorkerCommand command, Optional<PoolAccess> pool)
            throws IOException, InterruptedException {
        if (pool.isPresent()) {
            return Worker.startInPool(command, pool.get(), folders);
        }
        while (true) {
            Optional<Idle> match;
            synchronized (this) {
                match = waiting.stream().filter(idle -> idle.command.equals(command)).findFirst();
                match.ifPresent(this::remove);
            }
            if (match.isEmpty()) {
                return Worker.startLocal(command);
            }
            Worker worker = match.get().worker;
            if (!worker.exit().isDone() && !worker.endpoint().broken().isDone()) {
                return worker;
            }
            worker.destroy();
        }
    }

    private synchronized boolean remove(Idle idle) {
        idle.expiry.cancel(false);
        return waiting.remove(idle);
    }

    private void expire(Idle idle) {
        if (remove(idle)) {
            idle.worker.destroy();
        }
    }

    private static final class Idle {
        final WorkerCommand command;
        final Worker worker;
        Future<?> expiry;

        Idle(WorkerCommand command, Worker worker) {
            this.command = command;
            this.worker = worker;
        }
    }
}
