package dev.pybridge.arrow;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.binary.BinaryMapData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Maps and multisets, as lists of rows with a key and a value. */
final class MapCells implements Cells {
    private final ListVector vector;
    private final ArrayData.ElementGetter keyGetter;
    private final ArrayData.ElementGetter valueGetter;
    private final LogicalType keyType;
    private final LogicalType valueType;
    private final RowCells entries;
    private final GenericRowData entry = new GenericRowData(2);

    MapCells(ListVector vector, LogicalType keyType, LogicalType valueType, RowCells entries) {
        this.keyType = keyType;
        this.valueType = valueType;
        this.vector = vector;
        this.keyGetter = Cells.getter(keyType);
        this.valueGetter = Cells.getter(valueType);
        this.entries = entries;
    }

    @Override
    public long set(int index, Object value) {
        MapData map = (MapData) value;
        ArrayData keys = map.keyArray();
        ArrayData values = map.valueArray();
        int start = vector.startNewValue(index);
        long bytes = 0;
        for (int i = 0; i < map.size(); i++) {
            entry.setField(0, keyGetter.getElementOrNull(keys, i));
            entry.setField(1, valueGetter.getElementOrNull(values, i));
            bytes += entries.set(start + i, entry);
        }
        vector.endValue(index, map.size());
        return bytes;
    }

    @Override
    public Object get(int index) {
        if (vector.isNull(index)) {
            return null;
        }
        int start = vector.getElementStartIndex(index);
        int end = vector.getElementEndIndex(index);
        Cells keys = entries.field(0);
        Cells values = entries.field(1);
        if (end - start > ArrayCells.MOST_OBJECTS && !valueType.is(LogicalTypeRoot.NULL)) {
            return BinaryMapData.valueOf(
                    ArrayCells.binary(keyType, start, end, keys::get),
                    ArrayCells.binary(valueType, start, end, values::get));
        }
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int i = start; i < end; i++) {
            map.put(keys.get(i), values.get(i));
        }
        return new GenericMapData(map);
    }

    @Override
    public void renew() {
        entries.renew();
    }
}
