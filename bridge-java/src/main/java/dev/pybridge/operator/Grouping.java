package dev.pybridge.operator;

import java.io.Serializable;
import javax.annotation.Nullable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.table.data.RowData;

/** Says which accumulators of its key a row goes into, and when they are emitted and cleared. */
interface Grouping extends Serializable {
    /** Of the namespaces of its state and its timers. */
    TypeSerializer<?> namespaces();

    String accumulatorsName();

    String timersName();

    void open(KeyedOperator operator, InternalTimerService<Object> timers) throws Exception;

    void add(RowData row) throws Exception;

    void onTimer(InternalTimer<?, ?> timer) throws Exception;

    /** The window is that of the {@link Step#EMIT}, if there was one. */
    RowData resultOf(RowData keyAndValues, @Nullable Object window);
}
