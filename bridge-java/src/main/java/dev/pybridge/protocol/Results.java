package dev.pybridge.protocol;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import java.util.Map;

/** Consecutive results of one batch of inputs. */
public final class Results {
    private final List<ByteBuffer> rows;
    private final ByteBuffer ends;
    private final List<ByteBuffer> state;

    /** How many inputs they finish. */
    public final int inputs;

    public final long busyNanos;

    /** From the named parts of a message, each in one piece or more. */
    public Results(Map<String, List<ByteBuffer>> parts) {
        ByteBuffer work = parts.get("work").get(0).slice().order(ByteOrder.LITTLE_ENDIAN);
        busyNanos = work.getLong(0);
        inputs = work.getInt(8);
        rows = List.copyOf(parts.getOrDefault("rows", List.of()));
        state = List.copyOf(parts.getOrDefault("state", List.of()));
        ends = parts.getOrDefault("ends", List.of(ByteBuffer.allocate(0))).get(0);
    }

    /** A keyed operator's requests to read and write state. */
    public ByteBuffer state() {
        ByteBuffer whole =
                ByteBuffer.allocate(state.stream().mapToInt(ByteBuffer::remaining).sum());
        state.forEach(piece -> whole.put(piece.duplicate()));
        return whole.flip();
    }

    /** An Arrow IPC message, in pieces. A keyed operator's results may have none. */
    public List<ByteBuffer> rows() {
        return rows;
    }

    public long bytes() {
        return rows.stream().mapToLong(ByteBuffer::remaining).sum();
    }

    /** For each input that a table function finishes here, the number of rows up to its end. */
    public int[] ends() {
        IntBuffer numbers = ends.slice().order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
        int[] copy = new int[numbers.remaining()];
        numbers.get(copy);
        return copy;
    }
}
