package dev.pybridge.arrow;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.types.logical.LogicalType;

/** Maps and multisets, as lists of rows with a key and a value. */
final class MapCells implements Cells {
    private final ListVector vector;
    private final ArrayData.ElementGetter keyGetter;
    private final ArrayData.ElementGetter valueGetter;
    private final Cells entries;
    private final GenericRowData entry = new GenericRowData(2);

    MapCells(ListVector vector, LogicalType keyType, LogicalType valueType, Cells entries) {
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
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int i = vector.getElementStartIndex(index);
                i < vector.getElementEndIndex(index);
                i++) {
            GenericRowData pair = (GenericRowData) entries.get(i);
            map.put(pair.getField(0), pair.getField(1));
        }
        return new GenericMapData(map);
    }

    @Override
    public void renew() {
        entries.renew();
    }
}
