package dev.pybridge.arrow;

import java.nio.ByteOrder;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryStringData;

/** Text, which is UTF-8 on both sides and so is never decoded here. */
final class StringCells implements Cells {
    private final VarBinaryVector vector;
    private MemorySegment[] heapCopy;
    private int[] offsets;
    private boolean hasNulls;

    StringCells(VarBinaryVector vector) {
        this.vector = vector;
    }

    @Override
    public long set(int index, Object value) {
        BinaryStringData text = (BinaryStringData) value;
        text.ensureMaterialized();
        MemorySegment[] segments = text.getSegments();
        if (segments.length == 1 && !segments[0].isOffHeap()) {
            vector.setSafe(index, segments[0].getArray(), text.getOffset(), text.getSizeInBytes());
        } else {
            vector.setSafe(index, text.toBytes());
        }
        return text.getSizeInBytes();
    }

    /**
     * All strings of a batch are views of one copy on the heap, which lives as long as any of them.
     */
    @Override
    public Object get(int index) {
        if (heapCopy == null) {
            copyToHeap();
        }
        return hasNulls && vector.isNull(index)
                ? null
                : BinaryStringData.fromAddress(
                        heapCopy, offsets[index], offsets[index + 1] - offsets[index]);
    }

    @Override
    public void renew() {
        heapCopy = null;
    }

    private void copyToHeap() {
        offsets = new int[vector.getValueCount() + 1];
        vector.getOffsetBuffer()
                .nioBuffer(0, 4 * offsets.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asIntBuffer()
                .get(offsets);
        byte[] bytes = new byte[offsets[offsets.length - 1]];
        vector.getDataBuffer().getBytes(0, bytes);
        heapCopy = new MemorySegment[] {MemorySegmentFactory.wrap(bytes)};
        hasNulls = vector.getNullCount() > 0;
    }
}
