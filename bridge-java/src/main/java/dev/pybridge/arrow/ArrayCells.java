package dev.pybridge.arrow;

import java.lang.reflect.Array;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;

/** Arrays. */
final class ArrayCells implements Cells {
    private final ListVector vector;
    private final ArrayData.ElementGetter getter;
    private final Class<?> elementClass;
    private final Cells elements;

    ArrayCells(ListVector vector, LogicalType elementType, Cells elements) {
        this.vector = vector;
        this.getter = Cells.getter(elementType);
        this.elementClass = LogicalTypeUtils.toInternalConversionClass(elementType);
        this.elements = elements;
    }

    @Override
    public long set(int index, Object value) {
        ArrayData array = (ArrayData) value;
        int start = vector.startNewValue(index);
        long bytes = 4L * array.size();
        for (int i = 0; i < array.size(); i++) {
            Object element = getter.getElementOrNull(array, i);
            if (element != null) {
                bytes += elements.set(start + i, element);
            }
        }
        vector.endValue(index, array.size());
        return bytes;
    }

    @Override
    public Object get(int index) {
        if (vector.isNull(index)) {
            return null;
        }
        int start = vector.getElementStartIndex(index);
        // Flink's converters cast the array to the class of its elements.
        Object[] values =
                (Object[])
                        Array.newInstance(elementClass, vector.getElementEndIndex(index) - start);
        for (int i = 0; i < values.length; i++) {
            values[i] = elements.get(start + i);
        }
        return new GenericArrayData(values);
    }

    @Override
    public void renew() {
        elements.renew();
    }
}
