package dev.pybridge.arrow;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** The values of one vector, in Flink's internal classes. A cell that is never set is NULL. */
interface Cells {
    /**
     * Stores a value that is not null, at an index above all earlier ones. Returns about how many
     * bytes it takes.
     */
    long set(int index, Object value);

    /** A value or null, which does not refer to the vector's memory. */
    Object get(int index);

    /** Tells that the vector holds another batch, or none. */
    default void renew() {}

    /** A getter that trusts the value, not the type: a NOT NULL column may still hold a NULL. */
    static RowData.FieldGetter getter(LogicalType type, int position) {
        return type.is(LogicalTypeRoot.NULL)
                ? row -> null
                : RowData.createFieldGetter(type.copy(true), position);
    }

    static ArrayData.ElementGetter getter(LogicalType type) {
        return type.is(LogicalTypeRoot.NULL)
                ? (array, i) -> null
                : ArrayData.createElementGetter(type.copy(true));
    }
}
