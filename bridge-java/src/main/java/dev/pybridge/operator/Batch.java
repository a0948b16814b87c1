package dev.pybridge.operator;

import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.types.RowKind;

/** The inputs of one Arrow batch, kept in binary form until their results have been emitted. */
final class Batch {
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
    private long argumentBytes;

    /** The worker that has it. */
    int worker;

    /** How many inputs have all their results out, and whether the next has any yet. */
    int finished;

    boolean matched;
    long nanos;
    long resultBytes;

    /** Makes room for about as much as the previous batch held. */
    Batch(Batch previous) {
        long expected = previous == null ? 256 : previous.used + previous.used / 8 + 64L;
        // A full batch ends one row beyond the limit.
        bytes = new byte[(int) Math.min(expected, 2 * BatchSizer.MOST_BYTES)];
        ends = new int[previous == null ? 16 : previous.size + 1];
        kinds = new byte[ends.length];
    }

    /** The row is what must be kept of the record. It may have no columns. */
    void add(BinaryRowData row, StreamRecord<RowData> record, long sizeOfArguments) {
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
        argumentBytes += sizeOfArguments;
    }

    int size() {
        return size;
    }

    long bytes() {
        return Math.max(used, argumentBytes);
    }

    /**
     * A result of the first unfinished input, behind its kept columns and with its kind and
     * timestamp.
     *
     * <p>New objects are cheaper here than reused ones, whose every update would pass the
     * collector's write barrier.
     */
    StreamRecord<RowData> joined(GenericRowData result) {
        RowData row = view == null ? result : new JoinedRowData(current(), result);
        row.setRowKind(RowKind.fromByteValue(kinds[finished]));
        return timestamps == null || timestamps[finished] == NO_TIMESTAMP
                ? new StreamRecord<>(row)
                : new StreamRecord<>(row, timestamps[finished]);
    }

    private RowData current() {
        if (viewed != finished) {
            if (segments == null) {
                segments = new MemorySegment[] {MemorySegmentFactory.wrap(bytes)};
            }
            int start = finished == 0 ? 0 : ends[finished - 1];
            view.pointTo(segments, start, ends[finished] - start);
            viewed = finished;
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
