package dev.pybridge.operator;

import dev.pybridge.arrow.Columns;
import dev.pybridge.common.Installation;
import dev.pybridge.common.Threads;
import dev.pybridge.environment.DriverProgram;
import dev.pybridge.function.Payload;
import dev.pybridge.worker.Signal;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.python.PythonOptions;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.runtime.generated.Projection;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;

/**
 * Runs scalar or table functions of any kind. It holds no state, because it is empty at every
 * barrier.
 *
 * <p>Its serialized fields are all of Flink's or the JDK's classes. A job's jar may hold a second
 * copy of ours, which would be used to read them.
 */
public class PythonOperator extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final Configuration pythonConfig;
    private final PythonFunctionInfo[] calls;
    private final RowType inputType;
    private final RowType argumentType;

    /** Null unless results are joined to the whole input row. */
    private final FlinkJoinType joinType;

    /** Otherwise, the columns that go beside the results. Null for none. */
    private final GeneratedProjection forwarded;

    private transient Function<RowData, BinaryRowData> keep;
    private transient Crew crew;
    private transient Conveyor conveyor;
    private transient UserMetrics userMetrics;
    private transient Future<?> metricsTimer;
    private transient MailboxExecutor mailbox;
    private transient AtomicBoolean news;
    private transient volatile boolean running;

    /** For a table function, whose results are joined to the whole input row. */
    public PythonOperator(
            Configuration config,
            PythonFunctionInfo call,
            RowType inputType,
            RowType argumentType,
            FlinkJoinType joinType) {
        this(config, new PythonFunctionInfo[] {call}, inputType, argumentType, joinType, null);
    }

    /** For functions whose results follow the forwarded columns, if there are any. */
    public PythonOperator(
            Configuration config,
            PythonFunctionInfo[] calls,
            RowType inputType,
            RowType argumentType,
            GeneratedProjection forwarded) {
        this(config, calls, inputType, argumentType, null, forwarded);
    }

    private PythonOperator(
            Configuration config,
            PythonFunctionInfo[] calls,
            RowType inputType,
            RowType argumentType,
            FlinkJoinType joinType,
            GeneratedProjection forwarded) {
        Installation.require(Installation.flinkPythonProblem());
        this.pythonConfig = config;
        this.calls = calls;
        this.inputType = inputType;
        this.argumentType = argumentType;
        this.joinType = joinType;
        this.forwarded = forwarded;
        CallPlan plan = new CallPlan(calls, argumentType, config);
        // Refuses a type that Python cannot take while the query is still being planned.
        plan.toJson();
        if (plan.payloads().stream().anyMatch(Payload::isPickle)) {
            DriverProgram.pythonVersion()
                    .ifPresent(version -> config.set(CallPlan.PICKLED_BY, version));
        }
        chainAlways();
    }

    /** Adds the planner's settings for async scalar functions. */
    public static Configuration withAsync(
            Configuration config,
            int capacity,
            long timeoutMillis,
            int retries,
            long retryDelayMillis) {
        return new Configuration(config)
                .set(CallPlan.ASYNC_CAPACITY, capacity)
                .set(CallPlan.ASYNC_TIMEOUT_MILLIS, timeoutMillis)
                .set(CallPlan.ASYNC_RETRIES, retries)
                .set(CallPlan.ASYNC_RETRY_DELAY_MILLIS, retryDelayMillis);
    }

    @Override
    public void open() throws Exception {
        super.open();
        Installation.require(Installation.jvmProblem());
        Configuration taskManager =
                getContainingTask().getEnvironment().getTaskManagerInfo().getConfiguration();
        Configuration options = new Configuration(taskManager);
        options.addAll(getContainingTask().getJobConfiguration());
        options.addAll(pythonConfig);
        options.set(CoreOptions.TMP_DIRS, taskManager.get(CoreOptions.TMP_DIRS));
        CallPlan plan = new CallPlan(calls, argumentType, options);
        BatchSizer sizer = new BatchSizer(options, plan.isVectorized(), plan.overlap());

        // From the task, since an operator inside a multiple-input one is never handed a mailbox.
        mailbox =
                getContainingTask()
                        .getMailboxExecutorFactory()
                        .createExecutor(getOperatorConfig().getChainIndex());
        news = new AtomicBoolean();
        Signal signal = new Signal(this::wake);
        crew = new Crew();
        crew.hire(plan, options, taskManager, getRuntimeContext(), signal);
        crew.open(plan, getRuntimeContext());

        keep = keeper();
        int[] positions =
                argumentType.getFieldNames().stream().mapToInt(inputType::getFieldIndex).toArray();
        Emitter.Join join =
                !plan.isTable()
                        ? Emitter.Join.SCALAR
                        : joinType == FlinkJoinType.LEFT ? Emitter.Join.LEFT : Emitter.Join.INNER;
        conveyor =
                new Conveyor(
                        plan.names(),
                        crew.leases(),
                        signal,
                        new Columns(argumentType.getChildren(), positions, plan.isVectorized()),
                        new Emitter(output, join, plan.resultTypes(), plan.isVectorized()),
                        sizer,
                        getMetricGroup());
        crew.awaitOpen();
        if (options.get(PythonOptions.PYTHON_METRIC_ENABLED)) {
            userMetrics = new UserMetrics(getMetricGroup(), crew.leases());
            metricsTimer = Threads.every(Duration.ofMillis(500), userMetrics::refresh);
        }
        running = true;
        wake();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws Exception {
        conveyor.add(record, keep.apply(record.getValue()));
        // Behind a legacy source, the mailbox has to compete with this thread for its lock.
        if (news.get()) {
            attend();
        }
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        conveyor.inOrder(true, () -> super.processWatermark(mark));
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        conveyor.inOrder(false, () -> super.processWatermarkStatus(status));
    }

    @Override
    public void processLatencyMarker(LatencyMarker marker) throws Exception {
        conveyor.inOrder(false, () -> super.processLatencyMarker(marker));
    }

    @Override
    public void processRecordAttributes(RecordAttributes attributes) throws Exception {
        conveyor.inOrder(false, () -> super.processRecordAttributes(attributes));
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        conveyor.drain();
    }

    @Override
    public void endInput() throws Exception {
        conveyor.drain();
    }

    @Override
    public void finish() throws Exception {
        conveyor.drain();
        running = false;
        crew.finish();
        if (userMetrics != null) {
            userMetrics.refresh();
        }
    }

    @Override
    public void close() throws Exception {
        running = false;
        if (metricsTimer != null) {
            metricsTimer.cancel(false);
        }
        IOUtils.closeAll(crew, conveyor, super::close);
    }

    /**
     * Runs on other threads. The mailbox is only ever asked to execute: yielding fails behind a
     * legacy source.
     */
    private void wake() {
        if (running && news.compareAndSet(false, true)) {
            try {
                mailbox.execute(this::attend, "Python results");
            } catch (RejectedExecutionException taskIsEnding) {
                running = false;
            }
        }
    }

    private void attend() throws Exception {
        if (running && news.getAndSet(false)) {
            conveyor.advance();
        }
    }

    /** Gives what must be kept of an input, in a row that the next call overwrites. */
    @SuppressWarnings("unchecked")
    private Function<RowData, BinaryRowData> keeper() {
        if (joinType != null) {
            return new RowDataSerializer(inputType)::toBinaryRow;
        }
        if (forwarded == null) {
            BinaryRowData nothing = new BinaryRowData(0);
            return row -> nothing;
        }
        Projection<RowData, BinaryRowData> projection =
                forwarded.newInstance(getUserCodeClassloader());
        return projection::apply;
    }

    /**
     * Flink 1.20 would start a new chain here, where stock PyFlink does not, and so change the
     * operator ids.
     */
    private void chainAlways() {
        try {
            AbstractStreamOperator.class
                    .getMethod("setChainingStrategy", ChainingStrategy.class)
                    .invoke(this, ChainingStrategy.ALWAYS);
        } catch (NoSuchMethodException sinceFlink2) {
            // The operator's factory decides, and chains by default.
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
