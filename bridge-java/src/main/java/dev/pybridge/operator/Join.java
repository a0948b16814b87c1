package dev.pybridge.operator;

import dev.pybridge.protocol.Results;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;

/** How the rows that a worker sends belong to inputs. */
public enum Join {
    /** One row for each input. */
    SCALAR {
        @Override
        void emit(RowBatch batch, int rows, Results results) throws Exception {
            for (int row = 0; row < rows; row++) {
                batch.emit(row, row + 1);
                batch.finishInput();
            }
        }
    },

    /** Any number. */
    INNER,

    /** Any number, and a row of NULLs in the place of none. */
    LEFT {
        @Override
        void emitNone(RowBatch batch) {
            batch.emitNulls();
        }
    };

    public static Join of(FlinkJoinType type) {
        return type == FlinkJoinType.LEFT ? LEFT : INNER;
    }

    void emit(RowBatch batch, int rows, Results results) throws Exception {
        int start = 0;
        for (int end : results.ends()) {
            batch.emit(start, end);
            if (!batch.hasEmitted()) {
                emitNone(batch);
            }
            batch.finishInput();
            start = end;
        }
        batch.emit(start, rows);
    }

    void emitNone(RowBatch batch) {}
}
