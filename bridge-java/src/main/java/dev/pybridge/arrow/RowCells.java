package dev.pybridge.arrow;

import java.util.Arrays;
import java.util.List;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

/** Rows and structured types. */
final class RowCells implements Cells {
    private final StructVector vector;
    private final RowData.FieldGetter[] getters;
    private final Cells[] fields;

    RowCells(StructVector vector, List<LogicalType> types, Cells[] fields) {
        this.vector = vector;
        this.getters = new RowData.FieldGetter[fields.length];
        this.fields = fields;
        Arrays.setAll(getters, i -> Cells.getter(types.get(i), i));
    }

    Cells field(int position) {
        return fields[position];
    }

    @Override
    public long set(int index, Object value) {
        vector.setIndexDefined(index);
        return Columns.write((RowData) value, getters, fields, index);
    }

    @Override
    public Object get(int index) {
        return vector.isNull(index) ? null : Columns.read(fields, index);
    }

    @Override
    public void renew() {
        for (Cells field : fields) {
            field.renew();
        }
    }
}
