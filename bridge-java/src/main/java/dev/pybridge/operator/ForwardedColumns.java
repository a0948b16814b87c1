package dev.pybridge.operator;

import java.io.Serializable;
import java.util.function.Function;
import javax.annotation.Nullable;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

/** The columns of an input that go out beside its results. */
public interface ForwardedColumns extends Serializable {
    /** Gives those columns, in a row that the next call overwrites. */
    Function<RowData, BinaryRowData> selector(ClassLoader userCode);

    static ForwardedColumns none() {
        return userCode -> {
            BinaryRowData nothing = new BinaryRowData(0);
            return row -> nothing;
        };
    }

    static ForwardedColumns all(RowType inputType) {
        return userCode -> new RowDataSerializer(inputType)::toBinaryRow;
    }

    /** In thread mode, the planner gives no projection for no columns. */
    @SuppressWarnings("unchecked")
    static ForwardedColumns of(@Nullable GeneratedProjection projection) {
        return projection == null
                ? none()
                : userCode ->
                        ((org.apache.flink.table.runtime.generated.Projection<
                                                RowData, BinaryRowData>)
                                        projection.newInstance(userCode))
                                ::apply;
    }
}
