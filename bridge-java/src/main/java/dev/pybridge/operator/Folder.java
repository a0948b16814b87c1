package dev.pybridge.operator;

import dev.pybridge.arrow.Columns;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.environment.Dependencies;
import dev.pybridge.function.GroupFunctions;
import dev.pybridge.protocol.Results;
import dev.pybridge.worker.Signal;
import dev.pybridge.worker.WorkerChannel;
import dev.pybridge.worker.WorkerGroup;
import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;

/**
 * Has a worker fold a group of rows into one accumulator, and waits for it. The worker starts when
 * first needed.
 */
public final class Folder implements Serializable {
    private static final long serialVersionUID = 1L;

    /** At how many rows a group is folded. */
    final int mostRows;

    private final PythonFunction aggregate;
    private final Configuration config;
    private final CallPlan plan;
    private transient StreamingRuntimeContext context;
    private transient Signal signal;
    private transient WorkerGroup group;
    private transient Columns arguments;
    private transient Columns results;

    public Folder(
            PythonFunction aggregate,
            List<RowType.RowField> arguments,
            int mostRows,
            Configuration config) {
        LogicalType pickle = new VarBinaryType(VarBinaryType.MAX_LENGTH);
        this.mostRows = mostRows;
        this.aggregate = aggregate;
        this.config = config;
        this.plan =
                new CallPlan(
                        new PythonFunctionInfo[] {
                            new PythonFunctionInfo(
                                    GroupFunctions.folding(aggregate, pickle), new Object[] {0})
                        },
                        RowType.of(GroupType.of(arguments)),
                        RowType.of(pickle),
                        config,
                        CallPlan.AsyncSettings.DEFAULT);
    }

    void requireRetraction() {
        GroupFunctions.require(aggregate, "retract", "an input with updates");
    }

    void open(FunctionContext function) {
        try {
            // A worker needs the job's files and the TaskManager's options, which a function is not
            // shown.
            Field field = FunctionContext.class.getDeclaredField("context");
            field.setAccessible(true);
            context = (StreamingRuntimeContext) field.get(function);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    byte[] fold(RowData rows) throws IOException, InterruptedException {
        if (group == null) {
            start();
        }
        WorkerChannel worker = group.channels().get(0);
        LargeRows.requireWithinLimit(arguments.append(GenericRowData.of(rows)), plan.names());
        worker.send(arguments.serialize(), 1);
        while (true) {
            worker.check();
            Results message = worker.poll();
            if (message != null) {
                results.load(message.rows());
                return results.read(0).getBinary(0);
            }
            signal.await();
        }
    }

    void close() {
        if (group != null) {
            group.close();
            arguments.close();
            results.close();
            group = null;
        }
    }

    private void start() throws IOException, InterruptedException {
        Configuration taskManager = context.getTaskManagerRuntimeInfo().getConfiguration();
        Configuration options =
                SubtaskWorkers.optionsOf(taskManager, context.getJobConfiguration(), config);
        options.set(BridgeOptions.WORKERS, 1);
        arguments = new Columns(plan.argumentType.getChildren(), new int[] {0});
        results = new Columns(plan.resultTypes, new int[0]);
        signal = new Signal(() -> {});
        group = new WorkerGroup(plan.names(), options, signal);
        Dependencies dependencies = Dependencies.shipped(options, context.getDistributedCache());
        plan.packages.forEach(dependencies::embed);
        group.open(plan.calls, dependencies, taskManager, context, Map.of());
        group.awaitOpen();
    }
}
