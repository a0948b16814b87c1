package dev.pybridge.operator;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.Json;
import dev.pybridge.environment.Dependencies;
import dev.pybridge.environment.PythonEnvironment;
import dev.pybridge.worker.Gpus;
import dev.pybridge.worker.Lease;
import dev.pybridge.worker.Signal;
import dev.pybridge.worker.WorkerPool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.util.IOUtils;

/** The workers of one subtask, with the files and devices that they hold. */
final class Crew implements AutoCloseable {
    private final List<Lease> leases = new ArrayList<>();
    private final List<Gpus> gpus = new ArrayList<>();
    private PythonEnvironment environment;

    /** Starts or takes the workers, without waiting for them. */
    void hire(
            CallPlan calls,
            ReadableConfig config,
            ReadableConfig taskManager,
            RuntimeContext context,
            Signal signal)
            throws IOException, InterruptedException {
        int workers = calls.workers(context.getTaskInfo());
        for (int i = 0; i < workers && calls.gpus() > 0; i++) {
            gpus.add(
                    Gpus.reserve(
                            String.join(", ", calls.names()),
                            calls.gpus(),
                            calls.gpuType(),
                            taskManager,
                            context));
        }
        Dependencies dependencies = Dependencies.shipped(config, context.getDistributedCache());
        calls.payloads()
                .forEach(payload -> payload.embeddedPackage().ifPresent(dependencies::embed));
        environment =
                PythonEnvironment.forJob(config, dependencies, context.getJobInfo().getJobId());
        for (int i = 0; i < workers; i++) {
            leases.add(new Lease(environment.launch(), config, calls.names(), signal));
        }
        if (Crew.class.getClassLoader() == context.getUserCodeClassLoader()) {
            // Bundled in the job's jar, this pool cannot serve another job.
            context.registerUserCodeClassLoaderReleaseHookIfAbsent("pybridge", WorkerPool::clear);
        }
    }

    /** Has every worker open its functions, without waiting for that. */
    void open(CallPlan calls, RuntimeContext context) throws IOException, InterruptedException {
        TaskInfo task = context.getTaskInfo();
        ObjectNode plan = calls.toJson();
        plan.putObject("context")
                .put("task_name", task.getTaskName())
                .put("task_name_with_subtasks", task.getTaskNameWithSubtasks())
                .put("parallelism", task.getNumberOfParallelSubtasks())
                .put("max_parallelism", task.getMaxNumberOfParallelSubtasks())
                .put("subtask", task.getIndexOfThisSubtask())
                .put("attempt", task.getAttemptNumber())
                .set("job_parameters", Json.tree(context.getGlobalJobParameters()));
        for (int i = 0; i < leases.size(); i++) {
            leases.get(i)
                    .start(
                            plan.set(
                                    "environment",
                                    environment.plan(
                                            gpus.isEmpty() ? Map.of() : gpus.get(i).variables())));
        }
    }

    void awaitOpen() throws InterruptedException {
        for (Lease lease : leases) {
            lease.take();
        }
    }

    List<Lease> leases() {
        return leases;
    }

    /** Returns when every worker has closed its functions. */
    void finish() throws InterruptedException {
        leases.forEach(Lease::endInput);
        for (Lease lease : leases) {
            lease.awaitFinished();
        }
    }

    @Override
    public void close() throws Exception {
        leases.forEach(Lease::abandon);
        List<AutoCloseable> all = new ArrayList<>(leases);
        all.addAll(gpus);
        all.add(environment);
        IOUtils.closeAll(all);
    }
}
