package dev.pybridge.operator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;

/**
 * How a group of rows reaches an aggregate function whole: as a ROW of the accumulators that
 * earlier rows were folded into, and of an array of rows, each of which says whether it is added or
 * retracted and then has the arguments.
 */
public final class GroupType {
    static final ArrayData NOTHING_FOLDED = new GenericArrayData(new byte[0][]);

    private GroupType() {}

    public static RowType of(List<RowType.RowField> arguments) {
        return RowType.of(
                new LogicalType[] {
                    new ArrayType(new VarBinaryType(VarBinaryType.MAX_LENGTH)),
                    new ArrayType(rowOf(arguments))
                },
                new String[] {"folded", "rows"});
    }

    static RowType rowOf(List<RowType.RowField> arguments) {
        List<RowType.RowField> fields =
                new ArrayList<>(List.of(new RowType.RowField("$added", new BooleanType())));
        Set<String> names = new HashSet<>();
        for (RowType.RowField argument : arguments) {
            // One column may be given twice.
            String name =
                    names.add(argument.getName())
                            ? argument.getName()
                            : argument.getName() + "$" + fields.size();
            fields.add(new RowType.RowField(name, argument.getType().copy(true)));
        }
        return new RowType(fields);
    }
}
