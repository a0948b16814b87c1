package dev.pybridge.operator;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import javax.annotation.Nullable;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.typeutils.ListTypeInfo;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.SimpleTimerService;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.RowType;

/**
 * The rows of an OVER window that reaches back a number of rows or a span of time, by their times,
 * in the states in which stock PyFlink has them.
 */
public final class OverRows implements RowKeeper {
    private static final long serialVersionUID = 1L;

    private final RowType inputType;

    /** Negative for processing time. */
    private final int timeField;

    private final long preceding;

    /** Null for a span of time, whose state ends with that span. */
    @Nullable private final IdleTime idle;

    private transient KeptRowsOperator operator;
    private transient TimerService timers;
    private transient MapState<Long, List<RowData>> rowsByTime;
    private transient ValueState<Long> emittedUpTo;
    private transient ValueState<Long> expiry;

    private OverRows(RowType inputType, int timeField, long preceding, @Nullable IdleTime idle) {
        this.inputType = inputType;
        this.timeField = timeField;
        this.preceding = preceding;
        this.idle = idle;
    }

    public static OverRows rows(
            RowType inputType,
            int timeField,
            long preceding,
            long leastIdleMillis,
            long mostIdleMillis) {
        return new OverRows(
                inputType, timeField, preceding, new IdleTime(leastIdleMillis, mostIdleMillis));
    }

    public static OverRows range(RowType inputType, int timeField, long precedingMillis) {
        return new OverRows(inputType, timeField, precedingMillis, null);
    }

    /** The rows that get the values. */
    @Override
    public RowType keptType() {
        return RowType.of(new ArrayType(inputType));
    }

    @Override
    @SuppressWarnings({"unchecked", "rawtypes"})
    public void open(KeptRowsOperator operator) {
        this.operator = operator;
        timers =
                new SimpleTimerService(
                        (InternalTimerService)
                                operator.timers(
                                        "python-over-window-timers",
                                        VoidNamespaceSerializer.INSTANCE));
        RuntimeContext states = operator.getRuntimeContext();
        rowsByTime =
                states.getMapState(
                        new MapStateDescriptor<>(
                                "inputState",
                                Types.LONG,
                                new ListTypeInfo<>(InternalTypeInfo.of(inputType))));
        emittedUpTo =
                states.getState(new ValueStateDescriptor<>("lastTriggeringTsState", Types.LONG));
        expiry = states.getState(new ValueStateDescriptor<>("cleanupTsState", Types.LONG));
    }

    @Override
    public void add(BinaryRowData row) throws Exception {
        long time =
                timeField < 0
                        ? timers.currentProcessingTime()
                        : row.getTimestamp(timeField, 3).getMillisecond();
        if (timeField >= 0 && isEmitted(time)) {
            // As in Flink's own operators, a late row is dropped.
            return;
        }
        List<RowData> peers = Objects.requireNonNullElseGet(rowsByTime.get(time), ArrayList::new);
        peers.add(row);
        rowsByTime.put(time, peers);
        if (idle != null) {
            idle.restart(expiry, timers);
        } else if (expiry.value() == null || expiry.value() <= time + preceding + 1) {
            expiry.update(time + preceding + preceding / 2 + 2);
            setTimer(expiry.value());
        }
        if (timeField < 0 && idle != null) {
            emitByRows(time, peers.size() - 1, time);
        } else if (peers.size() == 1) {
            setTimer(timeField < 0 ? time + 1 : time);
        }
    }

    @Override
    public void onTimer(InternalTimer<?, ?> timer, boolean isEventTime) throws Exception {
        long time = timer.getTimestamp();
        if (idle != null && !isEventTime) {
            expire();
        } else if (idle == null && expiry.value() != null && expiry.value() <= time) {
            clear();
        } else if (!isEventTime) {
            emitByRange(time - 1, time - 1);
        } else if (!isEmitted(time) && rowsByTime.contains(time)) {
            // All that is due, at once: each pass reads all the key's rows.
            emittedUpTo.update(
                    idle == null
                            ? emitByRange(time, timers.currentWatermark())
                            : emitByRows(time, 0, timers.currentWatermark()));
        }
    }

    @Override
    public void emit(RowData keptAndValues, Consumer<RowData> output) {
        RowData values =
                ProjectedRowData.from(IntStream.range(1, keptAndValues.getArity()).toArray())
                        .replaceRow(keptAndValues);
        ArrayData rows = keptAndValues.getArray(0);
        for (int i = 0; i < rows.size(); i++) {
            output.accept(new JoinedRowData(rows.getRow(i, inputType.getFieldCount()), values));
        }
    }

    /**
     * For the rows between two times, but for the first few. Returns the last time that has any.
     */
    private long emitByRows(long from, int skipped, long to) throws Exception {
        NavigableMap<Long, List<RowData>> due = rowsUpTo(to);
        List<RowData> rows = new ArrayList<>();
        due.headMap(from).values().forEach(rows::addAll);
        int first = rows.size() + skipped;
        due.tailMap(from).values().forEach(rows::addAll);
        for (int i = first; i < rows.size(); i++) {
            aggregate(
                    rows.subList((int) Math.max(0, i - preceding), i + 1), rows.subList(i, i + 1));
        }
        long surplus = rows.size() - preceding;
        for (Map.Entry<Long, List<RowData>> peers : due.entrySet()) {
            int size = peers.getValue().size();
            if (surplus >= size) {
                rowsByTime.remove(peers.getKey());
            } else if (surplus > 0) {
                rowsByTime.put(
                        peers.getKey(),
                        new ArrayList<>(peers.getValue().subList((int) surplus, size)));
            }
            surplus -= size;
        }
        return due.lastKey();
    }

    /** For the rows between two times. Returns the last time that has any. */
    private long emitByRange(long from, long to) throws Exception {
        NavigableMap<Long, List<RowData>> due = rowsUpTo(to);
        long last = from;
        for (Map.Entry<Long, List<RowData>> peers : due.tailMap(from).entrySet()) {
            last = peers.getKey();
            List<RowData> frame = new ArrayList<>();
            due.subMap(last - preceding, true, last, true).values().forEach(frame::addAll);
            aggregate(frame, peers.getValue());
        }
        for (long time : due.headMap(last - preceding).keySet()) {
            rowsByTime.remove(time);
        }
        return last;
    }

    private NavigableMap<Long, List<RowData>> rowsUpTo(long time) throws Exception {
        NavigableMap<Long, List<RowData>> rows = new TreeMap<>();
        for (Map.Entry<Long, List<RowData>> peers : rowsByTime.entries()) {
            if (peers.getKey() <= time) {
                rows.put(peers.getKey(), peers.getValue());
            }
        }
        return rows;
    }

    private void aggregate(List<RowData> frame, List<RowData> receivers) throws Exception {
        operator.aggregate(frame, GenericRowData.of(new GenericArrayData(receivers.toArray())));
    }

    private boolean isEmitted(long time) throws IOException {
        Long last = emittedUpTo.value();
        return last != null && time <= last;
    }

    private void setTimer(long time) {
        if (timeField < 0) {
            timers.registerProcessingTimeTimer(time);
        } else {
            timers.registerEventTimeTimer(time);
        }
    }

    /** Rows that still wait for the watermark keep their key alive. */
    private void expire() throws Exception {
        expiry.clear();
        for (long time : rowsByTime.keys()) {
            if (timeField >= 0 && time > timers.currentWatermark()) {
                idle.restart(expiry, timers);
                return;
            }
        }
        if (idle.isLimited()) {
            clear();
        }
    }

    private void clear() {
        rowsByTime.clear();
        emittedUpTo.clear();
        expiry.clear();
    }
}
