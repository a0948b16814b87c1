package dev.pybridge.operator;

import java.util.Arrays;
import javax.annotation.Nullable;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.types.RowKind;

/**
 * What goes out with the results of a batch of inputs: their kinds, their timestamps and their
 * forwarded columns.
 */
final class KeptInputs {
    private static final long NO_TIMESTAMP = Long.MIN_VALUE;

    private byte[] bytes;
    private int[] ends;
    private byte[] kinds;
    private long[] timestamps;
    private MemorySegment[] segments;
    private BinaryRowData view;
    private int viewed = -1;
    private int size;
    private int used;

    /** Makes room for about as much as the previous batch held. */
    KeptInputs(@Nullable KeptInputs previous) {
        long expected = previous == null ? 256 : previous.used + previous.used / 8 + 64L;
        // A full batch ends one row beyond the limit.
        bytes = new byte[(int) Math.min(expected, 2 * BatchSizer.MOST_BYTES)];
        ends = new int[previous == null ? 16 : previous.size + 1];
        kinds = new byte[ends.length];
    }

    /** The row is what must be kept of the record. It may have no columns. */
    void add(BinaryRowData row, StreamRecord<RowData> record) {
        if (size == ends.length) {
            ends = Arrays.copyOf(ends, 2 * size);
            kinds = Arrays.copyOf(kinds, 2 * size);
        }
        if (row.getArity() > 0) {
            keepColumns(row);
        }
        if (record.hasTimestamp() || timestamps != null) {
            keepTimestamp(record);
        }
        kinds[size++] = record.getValue().getRowKind().toByteValue();
    }

    int size() {
        return size;
    }

    long bytes() {
        return used;
    }

    /**
     * A result of an input, behind its kept columns and with its kind and timestamp.
     *
     * <p>New objects are cheaper here than reused ones, whose every update would pass the
     * collector's write barrier.
     */
    StreamRecord<RowData> joined(int input, GenericRowData result) {
        RowData row = view == null ? result : new JoinedRowData(columnsOf(input), result);
        row.setRowKind(RowKind.fromByteValue(kinds[input]));
        return timestamps == null || timestamps[input] == NO_TIMESTAMP
                ? new StreamRecord<>(row)
                : new StreamRecord<>(row, timestamps[input]);
    }

    private RowData columnsOf(int input) {
        if (viewed != input) {
            if (segments == null) {
                segments = new MemorySegment[] {MemorySegmentFactory.wrap(bytes)};
            }
            int start = input == 0 ? 0 : ends[input - 1];
            view.pointTo(segments, start, ends[input] - start);
            viewed = input;
        }
        return view;
    }

    private void keepColumns(BinaryRowData row) {
        if (view == null) {
            view = new BinaryRowData(row.getArity());
        }
        int length = row.getSizeInBytes();
        if (used + length > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(used + length, 2 * bytes.length));
        }
        BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), bytes, used, length);
        used += length;
        ends[size] = used;
    }

    private void keepTimestamp(StreamRecord<?> record) {
        if (timestamps == null) {
            timestamps = new long[ends.length];
            Arrays.fill(timestamps, NO_TIMESTAMP);
        } else if (timestamps.length < ends.length) {
            timestamps = Arrays.copyOf(timestamps, ends.length);
        }
        timestamps[size] = record.hasTimestamp() ? record.getTimestamp() : NO_TIMESTAMP;
    }
}
