package dev.pybridge.operator;

import static java.util.stream.Collectors.toList;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.operators.window.CountWindow;
import org.apache.flink.table.runtime.operators.window.TimeWindow;
import org.apache.flink.table.runtime.operators.window.Window;
import org.apache.flink.table.runtime.operators.window.groupwindow.internal.InternalWindowProcessFunction;
import org.apache.flink.table.runtime.operators.window.groupwindow.triggers.Trigger;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.FunctionWithException;

/**
 * The rows of each tumbling or hopping group window, in the states in which stock PyFlink has them.
 */
final class WindowRows implements RowKeeper {
    private static final long serialVersionUID = 1L;

    private final RowType inputType;
    private final GroupWindows windows;

    /** Asked only of windows of a number of rows. */
    private final Trigger<Window> trigger;

    private transient KeptRowsOperator operator;
    private transient InternalTimerService<Object> timers;
    private transient InternalListState<?, Window, RowData> added;
    private transient InternalListState<?, Window, RowData> retracted;
    private transient Window counted;
    private transient int keyWidth;

    @SuppressWarnings("unchecked")
    WindowRows(RowType inputType, GroupWindows windows, Trigger<?> trigger) {
        this.inputType = inputType;
        this.windows = windows;
        this.trigger = (Trigger<Window>) trigger;
    }

    /** The key, whose type the planner does not give, and the window's bounds. */
    @Override
    public RowType keptType() {
        return RowType.of(
                new VarBinaryType(VarBinaryType.MAX_LENGTH), new BigIntType(), new BigIntType());
    }

    @Override
    @SuppressWarnings("unchecked")
    public void open(KeptRowsOperator operator) throws Exception {
        this.operator = operator;
        TypeSerializer<Window> namespaces = windows.serializer();
        timers = operator.timers(GroupWindows.TIMERS, namespaces);
        added = rowsNamed("window-input");
        retracted = rowsNamed("data-retract");
        KeyedStateBackend<?> backend = operator.getKeyedStateBackend();
        keyWidth = ((RowDataSerializer) backend.getKeySerializer()).getArity();
        if (CountWindow.Serializer.class.isInstance(namespaces)) {
            windows.assigner.open(
                    withOnlyState(
                            InternalWindowProcessFunction.Context.class,
                            state ->
                                    backend.getPartitionedState(
                                            VoidNamespace.INSTANCE,
                                            VoidNamespaceSerializer.INSTANCE,
                                            state)));
            trigger.open(
                    withOnlyState(
                            Trigger.TriggerContext.class,
                            state -> backend.getPartitionedState(counted, namespaces, state)));
        }
    }

    @Override
    public void add(BinaryRowData row) throws Exception {
        long time = windows.timeOf(row, timers);
        InternalListState<?, Window, RowData> rows =
                RowDataUtil.isAccumulateMsg(row) ? added : retracted;
        for (Window window : windows.assigner.assignWindows(row, time)) {
            if (windows.hasEnded(window, timers)) {
                continue;
            }
            rows.setCurrentNamespace(window);
            rows.add(row);
            counted = window;
            if (window instanceof TimeWindow) {
                windows.setTimer(window, timers);
            } else if (trigger.onElement(row, time, window)) {
                trigger.clear(window);
                close(window);
            }
        }
    }

    @Override
    public void onTimer(InternalTimer<?, ?> timer, boolean isEventTime) throws Exception {
        close((Window) timer.getNamespace());
    }

    @Override
    public void emit(RowData keptAndValues, Consumer<RowData> output) {
        BinaryRowData key = new BinaryRowData(keyWidth);
        byte[] bytes = keptAndValues.getBinary(0);
        key.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        RowData values =
                ProjectedRowData.from(IntStream.range(3, keptAndValues.getArity()).toArray())
                        .replaceRow(keptAndValues);
        output.accept(
                new JoinedRowData(
                        new JoinedRowData(key, values),
                        windows.propertiesOf(
                                new TimeWindow(
                                        keptAndValues.getLong(1), keptAndValues.getLong(2)))));
    }

    private void close(Window window) throws Exception {
        List<RowData> rows = taken(added, window);
        Map<RowData, Integer> gone = new HashMap<>();
        taken(retracted, window).forEach(row -> gone.merge(withoutKind(row), 1, Integer::sum));
        if (!gone.isEmpty()) {
            rows =
                    rows.stream()
                            .filter(row -> gone.merge(withoutKind(row), -1, Integer::sum) < 0)
                            .collect(toList());
        }
        if (!rows.isEmpty()) {
            BinaryRowData key = (BinaryRowData) operator.getCurrentKey();
            TimeWindow bounds =
                    window instanceof TimeWindow ? (TimeWindow) window : new TimeWindow(0, 0);
            operator.aggregate(
                    rows,
                    GenericRowData.of(
                            BinarySegmentUtils.copyToBytes(
                                    key.getSegments(), key.getOffset(), key.getSizeInBytes()),
                            bounds.getStart(),
                            bounds.getEnd()));
        }
    }

    private static List<RowData> taken(InternalListState<?, Window, RowData> state, Window window)
            throws Exception {
        List<RowData> rows = new ArrayList<>();
        state.setCurrentNamespace(window);
        Iterable<RowData> stored = state.get();
        if (stored != null) {
            stored.forEach(rows::add);
            state.clear();
        }
        return rows;
    }

    private static RowData withoutKind(RowData row) {
        BinaryRowData copy = ((BinaryRowData) row).copy();
        copy.setRowKind(RowKind.INSERT);
        return copy;
    }

    @SuppressWarnings("unchecked")
    private InternalListState<?, Window, RowData> rowsNamed(String name) throws Exception {
        return (InternalListState<?, Window, RowData>)
                operator.getKeyedStateBackend()
                        .getOrCreateKeyedState(
                                windows.serializer(),
                                new ListStateDescriptor<>(name, new RowDataSerializer(inputType)));
    }

    /**
     * Of a context's many methods, Flink's assigners and triggers by count use only that for state.
     */
    private static <T> T withOnlyState(
            Class<T> context,
            FunctionWithException<StateDescriptor<?, ?>, State, Exception> states) {
        return context.cast(
                Proxy.newProxyInstance(
                        context.getClassLoader(),
                        new Class<?>[] {context},
                        (proxy, method, arguments) -> {
                            if (!method.getName().equals("getPartitionedState")) {
                                throw new UnsupportedOperationException(method.getName());
                            }
                            return states.apply((StateDescriptor<?, ?>) arguments[0]);
                        }));
    }
}
