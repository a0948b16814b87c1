package dev.pybridge.operator;

import dev.pybridge.common.Installation;
import dev.pybridge.environment.Dependencies;
import dev.pybridge.environment.EmbeddedPackage;
import dev.pybridge.protocol.Calls;
import dev.pybridge.worker.Signal;
import dev.pybridge.worker.WorkerGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.python.PythonOptions;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.util.function.RunnableWithException;

/**
 * Ties a subtask's workers to Flink's task: its options, its mailbox, its metrics and the ways in
 * which it ends.
 */
final class SubtaskWorkers {
    final Configuration options;
    final Signal signal = new Signal(this::wake);
    final WorkerGroup group;

    private final AbstractStreamOperator<?> operator;
    private final Configuration taskManager;
    private final RunnableWithException advance;
    private final MailboxExecutor mailbox;
    private final AtomicBoolean signalled = new AtomicBoolean();
    private Runnable refreshMetrics = () -> {};
    private volatile boolean running;

    /**
     * {@code advance} runs on the operator's thread, after a worker has sent something or a timer
     * is due.
     */
    SubtaskWorkers(
            AbstractStreamOperator<?> operator,
            Configuration planned,
            List<String> functions,
            RunnableWithException advance) {
        Installation.require(Installation.jvmProblem());
        StreamTask<?, ?> task = operator.getContainingTask();
        this.operator = operator;
        this.advance = advance;
        taskManager = task.getEnvironment().getTaskManagerInfo().getConfiguration();
        options = optionsOf(taskManager, task.getJobConfiguration(), planned);
        // From the task, since an operator inside a multiple-input one is never handed a mailbox.
        mailbox =
                task.getMailboxExecutorFactory()
                        .createExecutor(operator.getOperatorConfig().getChainIndex());
        group = new WorkerGroup(functions, options, signal);
    }

    static Configuration optionsOf(
            Configuration taskManager, Configuration job, Configuration planned) {
        Configuration options = new Configuration(taskManager);
        options.addAll(job);
        options.addAll(planned);
        options.set(CoreOptions.TMP_DIRS, taskManager.get(CoreOptions.TMP_DIRS));
        return options;
    }

    /** Returns while the functions are being opened. */
    void open(Calls calls, List<EmbeddedPackage> packages)
            throws IOException, InterruptedException {
        Dependencies dependencies =
                Dependencies.shipped(options, operator.getRuntimeContext().getDistributedCache());
        packages.forEach(dependencies::embed);
        group.open(
                calls,
                dependencies,
                taskManager,
                operator.getRuntimeContext(),
                Map.of("_PYTHON_WORKER_MEMORY_LIMIT", Long.toString(managedBytes())));
    }

    /** The operator's group for metrics about Python. */
    MetricGroup metrics() {
        return operator.getMetricGroup().addGroup("python");
    }

    void awaitOpen() throws InterruptedException {
        group.awaitOpen();
        metrics().gauge("workers", () -> group.reports().size());
        metrics()
                .gauge(
                        "workerMemoryBytes",
                        () ->
                                group.reports().stream()
                                        .mapToLong(report -> report.memoryBytes)
                                        .sum());
        refreshMetrics =
                new WorkerMetrics(
                                operator.getMetricGroup(),
                                group::reports,
                                options.get(PythonOptions.PYTHON_METRIC_ENABLED))
                        ::refresh;
        group.timers().every(Duration.ofMillis(500), refreshMetrics);
        running = true;
        wake();
    }

    /**
     * For each input: behind a legacy source, the mailbox has to compete with the source's thread
     * for its lock.
     */
    void advanceIfSignalled() throws Exception {
        if (signalled.get() && running && signalled.getAndSet(false)) {
            advance.run();
        }
    }

    /** Closes the functions, with all the time that they need. */
    void finish() throws InterruptedException {
        running = false;
        group.finish();
        refreshMetrics.run();
    }

    /** A stop with a savepoint skips {@link #finish}, but is an orderly end all the same. */
    void close() throws InterruptedException {
        StreamTask<?, ?> task = operator.getContainingTask();
        try (group) {
            if (running && !task.isCanceled() && !task.isFailing()) {
                finish();
            }
        } finally {
            running = false;
            refreshMetrics.run();
        }
    }

    /**
     * Runs on other threads. The mailbox is only ever asked to execute: yielding fails behind a
     * legacy source.
     */
    private void wake() {
        if (running && signalled.compareAndSet(false, true)) {
            try {
                mailbox.execute(this::advanceIfSignalled, "Python results");
            } catch (RejectedExecutionException taskIsEnding) {
                // Whoever still waits for the workers has the signal.
            }
        }
    }

    /** What the planner has set aside for Python in this slot, or -1. */
    private long managedBytes() {
        StreamTask<?, ?> task = operator.getContainingTask();
        double share =
                operator.getOperatorConfig()
                        .getManagedMemoryFractionOperatorUseCaseOfSlot(
                                ManagedMemoryUseCase.PYTHON,
                                task.getJobConfiguration(),
                                taskManager,
                                operator.getUserCodeClassloader());
        return share > 0 ? task.getEnvironment().getMemoryManager().computeMemorySize(share) : -1;
    }
}
