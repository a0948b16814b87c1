package dev.pybridge.operator;

import java.io.Serializable;
import java.util.function.Consumer;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Keeps a key's rows in state, and says which of them make a group for vectorized aggregates, and
 * when.
 */
interface RowKeeper extends Serializable {
    /** Of what it hands over with each group, to get it back with the values. */
    RowType keptType();

    void open(KeptRowsOperator operator) throws Exception;

    /** The row is its own to keep. */
    void add(BinaryRowData row) throws Exception;

    void onTimer(InternalTimer<?, ?> timer, boolean isEventTime) throws Exception;

    /** Takes the kept columns, followed by the values. */
    void emit(RowData keptAndValues, Consumer<RowData> output);
}
