package dev.pybridge.arrow;

import org.apache.arrow.vector.VarBinaryVector;

/** Binary strings. */
final class BytesCells implements Cells {
    private final VarBinaryVector vector;

    BytesCells(VarBinaryVector vector) {
        this.vector = vector;
    }

    @Override
    public long set(int index, Object value) {
        byte[] bytes = (byte[]) value;
        vector.setSafe(index, bytes);
        return bytes.length;
    }

    @Override
    public Object get(int index) {
        return vector.isNull(index) ? null : vector.get(index);
    }
}
