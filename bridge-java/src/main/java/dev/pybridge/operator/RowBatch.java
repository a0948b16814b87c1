package dev.pybridge.operator;

import dev.pybridge.arrow.Columns;
import dev.pybridge.protocol.Results;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.annotation.Nullable;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;

/** The inputs of stateless calls, whose results are joined to them and emitted. */
final class RowBatch implements Batch {
    /** What all batches of an operator use, one at a time. */
    static final class Shared {
        final Columns arguments;
        final Columns results;
        final Join join;
        final Predicate<RowData> matching;
        final InputOrder order;
        final Consumer<StreamRecord<RowData>> output;

        Shared(
                Columns arguments,
                Columns results,
                Join join,
                Predicate<RowData> matching,
                InputOrder order,
                Consumer<StreamRecord<RowData>> output) {
            this.arguments = arguments;
            this.results = results;
            this.join = join;
            this.matching = matching;
            this.order = order;
            this.output = output;
        }
    }

    private final Shared shared;
    private final KeptInputs kept;
    private long argumentBytes;
    private int finished;
    private boolean hasEmitted;

    RowBatch(Shared shared, @Nullable RowBatch previous) {
        this.shared = shared;
        this.kept = new KeptInputs(previous == null ? null : previous.kept);
    }

    /** Returns about how many bytes its arguments take. */
    long add(StreamRecord<RowData> record, BinaryRowData forwarded) {
        long bytes = shared.arguments.append(record.getValue());
        kept.add(forwarded, record);
        argumentBytes += bytes;
        return bytes;
    }

    @Override
    public int size() {
        return kept.size();
    }

    @Override
    public long bytes() {
        return Math.max(kept.bytes(), argumentBytes);
    }

    @Override
    public ByteBuffer serialize() throws IOException {
        return shared.arguments.serialize();
    }

    @Override
    public void accept(Results results) throws Exception {
        shared.join.emit(this, shared.results.load(results.rows()), results);
    }

    /** Emits these of the loaded rows, for the first unfinished input. */
    void emit(int start, int end) {
        for (int row = start; row < end; row++) {
            StreamRecord<RowData> joined = kept.joined(finished, shared.results.read(row));
            if (shared.matching.test(joined.getValue())) {
                shared.output.accept(joined);
                hasEmitted = true;
            }
        }
    }

    void emitNulls() {
        shared.output.accept(kept.joined(finished, new GenericRowData(shared.results.width())));
    }

    boolean hasEmitted() {
        return hasEmitted;
    }

    void finishInput() throws Exception {
        finished++;
        hasEmitted = false;
        shared.order.finishInput();
    }
}
