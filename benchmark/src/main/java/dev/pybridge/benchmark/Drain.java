package dev.pybridge.benchmark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;

/** Takes the results, and reports what its mode asks about them. */
final class Drain implements Sink<RowData> {
    private static final long serialVersionUID = 1L;

    static volatile long planningStarted;

    /** The last operator of a chain opens first, and its source last. */
    static volatile long opened;

    private final Mode mode;
    private final DataType type;

    Drain(Mode mode, DataType type) {
        this.mode = mode;
        this.type = type;
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
        opened = System.nanoTime();
        return new Writer();
    }

    private final class Writer implements SinkWriter<RowData> {

        private final DataStructureConverter<Object, Object> converter =
                DataStructureConverters.getConverter(type);
        private final RowData.FieldGetter[] getters =
                new RowData.FieldGetter[type.getChildren().size()];
        private final List<Long> times = new ArrayList<>();
        private long lastBarrier;
        private long digest;

        /** Of the rows that the changes leave, in any order. */
        private long table;

        Writer() {
            converter.open(Drain.class.getClassLoader());
            Arrays.setAll(
                    getters,
                    i -> RowData.createFieldGetter(type.getChildren().get(i).getLogicalType(), i));
        }

        @Override
        public void write(RowData row, Context context) {
            if (mode == Mode.RATE) {
                // Reading a field keeps a lazy row from getting off lightly.
                digest += getters[getters.length - 1].getFieldOrNull(row) == null ? 0 : 1;
            } else if (mode == Mode.VERIFY) {
                Row external = (Row) converter.toExternal(row);
                digest = 31 * digest + external.hashCode();
                table +=
                        (RowDataUtil.isAccumulateMsg(row) ? 1L : -1L)
                                * external.toString().substring(2).hashCode();
            } else if (mode == Mode.LATENCY && row.getLong(0) != 0) {
                times.add(System.nanoTime() - row.getLong(0));
            } else if (mode == Mode.FIRST_ROW && digest++ == 0) {
                Mode.report("task", (System.nanoTime() - opened) / 1e6);
                Mode.report("first", (System.nanoTime() - planningStarted) / 1e6);
            }
        }

        @Override
        public void flush(boolean endOfInput) {
            long now = System.nanoTime();
            if (mode == Mode.CHECKPOINTS && lastBarrier != 0 && !endOfInput) {
                times.add(now - lastBarrier);
            }
            lastBarrier = now;
        }

        @Override
        public void close() {
            Mode.report("digest", digest & 0xffffffffffL);
            Mode.report("table", table);
            Collections.sort(times);
            if (!times.isEmpty()) {
                Mode.report("p50", times.get(times.size() / 2) / 1e6);
                Mode.report("p99", times.get(times.size() * 99 / 100) / 1e6);
                Mode.report("max", times.get(times.size() - 1) / 1e6);
            }
        }
    }
}
