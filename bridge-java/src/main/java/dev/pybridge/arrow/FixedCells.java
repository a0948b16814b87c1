package dev.pybridge.arrow;

import org.apache.arrow.vector.BaseFixedWidthVector;

/** Values of a fixed width. */
final class FixedCells<V extends BaseFixedWidthVector> implements Cells {
    interface Setter<V> {
        void set(V vector, int index, Object value);
    }

    interface Getter<V> {
        Object get(V vector, int index);
    }

    private final V vector;
    private final Setter<V> setter;
    private final Getter<V> getter;

    FixedCells(V vector, Setter<V> setter, Getter<V> getter) {
        this.vector = vector;
        this.setter = setter;
        this.getter = getter;
    }

    @Override
    public long set(int index, Object value) {
        setter.set(vector, index, value);
        return vector.getTypeWidth();
    }

    @Override
    public Object get(int index) {
        return vector.isNull(index) ? null : getter.get(vector, index);
    }
}
