package dev.pybridge.arrow;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.flink.core.memory.ByteArrayOutputStreamWithPos;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * A record batch that is either filled with rows and serialized, or loaded and read. For one thread
 * at a time.
 */
public final class Columns implements AutoCloseable {
    /** Memory beyond this is given back after each batch. */
    private static final long KEPT_BYTES = 8 << 20;

    private final BufferAllocator allocator = new RootAllocator();
    private final List<Codec> codecs;
    private final RowData.FieldGetter[] getters;
    private final Cells[] cells;
    private VectorSchemaRoot root;
    private int rows;

    /**
     * Columns of the given types, which {@link #append} takes from the given positions of a row.
     */
    public Columns(List<LogicalType> types, int[] positions) {
        codecs = types.stream().map(Codec::of).collect(toList());
        getters = new RowData.FieldGetter[positions.length];
        cells = new Cells[types.size()];
        Arrays.setAll(getters, i -> Cells.getter(types.get(i), positions[i]));
        createVectors();
    }

    /** Returns about how many bytes the row takes. */
    public long append(RowData row) {
        return write(row, getters, cells, rows++);
    }

    /** The appended rows as an Arrow IPC message. Leaves the columns empty. */
    public ByteBuffer serialize() throws IOException {
        root.setRowCount(rows);
        ByteArrayOutputStreamWithPos bytes;
        try (ArrowRecordBatch batch = new VectorUnloader(root).getRecordBatch()) {
            int metadata = 256 + 16 * (batch.getNodes().size() + batch.getBuffers().size());
            bytes =
                    new ByteArrayOutputStreamWithPos(
                            Math.toIntExact(batch.computeBodyLength() + metadata));
            MessageSerializer.serialize(new WriteChannel(Channels.newChannel(bytes)), batch);
        }
        clear();
        return ByteBuffer.wrap(bytes.getBuf(), 0, bytes.getPosition());
    }

    /** Takes in the pieces of an Arrow IPC message, and returns its number of rows. */
    public int load(List<ByteBuffer> message) throws IOException {
        // Four bytes of marker, the length of the metadata, the metadata, and the body.
        ByteBuffer rest = message.get(0).slice().order(ByteOrder.LITTLE_ENDIAN);
        int bodyStart = 8 + rest.getInt(4);
        org.apache.arrow.flatbuf.Message header =
                org.apache.arrow.flatbuf.Message.getRootAsMessage(rest.duplicate().position(8));
        ArrowBuf body = allocator.buffer(header.bodyLength());
        long filled = 0;
        for (int i = 0; i < message.size(); i++) {
            ByteBuffer piece = i == 0 ? rest.position(bodyStart) : message.get(i).slice();
            int size = piece.remaining();
            body.setBytes(filled, piece);
            filled += size;
        }
        try (ArrowRecordBatch batch =
                MessageSerializer.deserializeRecordBatch(
                        (RecordBatch) header.header(new RecordBatch()), body)) {
            new VectorLoader(root).load(batch);
        }
        for (Cells column : cells) {
            column.renew();
        }
        return root.getRowCount();
    }

    public int width() {
        return cells.length;
    }

    public GenericRowData read(int index) {
        return read(cells, index);
    }

    @Override
    public void close() {
        root.close();
        allocator.close();
    }

    private void clear() {
        rows = 0;
        if (allocator.getAllocatedMemory() > KEPT_BYTES) {
            root.close();
            createVectors();
        } else {
            root.getFieldVectors().forEach(FieldVector::reset);
        }
    }

    private void createVectors() {
        List<FieldVector> vectors = new ArrayList<>();
        for (int i = 0; i < cells.length; i++) {
            vectors.add(codecs.get(i).field("f" + i).createVector(allocator));
            cells[i] = codecs.get(i).bind(vectors.get(i));
        }
        root = new VectorSchemaRoot(vectors);
    }

    static long write(RowData row, RowData.FieldGetter[] getters, Cells[] cells, int index) {
        long bytes = 0;
        for (int i = 0; i < getters.length; i++) {
            Object value = getters[i].getFieldOrNull(row);
            bytes += value == null ? 4 : cells[i].set(index, value);
        }
        return bytes;
    }

    static GenericRowData read(Cells[] cells, int index) {
        GenericRowData row = new GenericRowData(cells.length);
        for (int i = 0; i < cells.length; i++) {
            row.setField(i, cells[i].get(index));
        }
        return row;
    }
}
