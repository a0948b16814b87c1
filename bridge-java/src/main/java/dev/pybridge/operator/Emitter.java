package dev.pybridge.operator;

import dev.pybridge.arrow.Columns;
import dev.pybridge.transport.Reply;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.function.RunnableWithException;

/**
 * Joins results to their inputs and emits them, with watermarks and the like in their places
 * between them.
 */
final class Emitter implements AutoCloseable {
    /** How the results of a reply map to inputs. */
    enum Join {
        SCALAR,
        INNER,
        LEFT
    }

    private final Output<StreamRecord<RowData>> output;
    private final Join join;
    private final Columns columns;
    private final GenericRowData nulls;
    private final Deque<Event> events = new ArrayDeque<>();
    private long finished;
    private long nextEventAt = -1;

    Emitter(
            Output<StreamRecord<RowData>> output,
            Join join,
            List<LogicalType> resultTypes,
            boolean nanos) {
        this.output = output;
        this.join = join;
        this.columns = new Columns(resultTypes, new int[0], nanos);
        this.nulls = new GenericRowData(resultTypes.size());
    }

    /** How many inputs have all their results out. */
    long finished() {
        return finished;
    }

    /**
     * Runs the action once this many inputs are finished. A watermark replaces one that waits at
     * the same place.
     */
    void after(long inputs, boolean isWatermark, RunnableWithException action) throws Exception {
        if (inputs == finished) {
            action.run();
            return;
        }
        Event last = events.peekLast();
        if (isWatermark && last != null && last.isWatermark && last.inputs == inputs) {
            events.removeLast();
        }
        events.addLast(new Event(inputs, isWatermark, action));
        nextEventAt = events.getFirst().inputs;
    }

    void emit(Batch batch, Reply reply) throws Exception {
        int rows = columns.load(reply.rows());
        if (join == Join.SCALAR) {
            for (int row = 0; row < rows; row++) {
                emitRows(batch, row, row + 1);
                finishInput(batch);
            }
            return;
        }
        int start = 0;
        for (int end : reply.ends()) {
            if (end > start) {
                emitRows(batch, start, end);
            } else if (join == Join.LEFT && !batch.matched) {
                output.collect(batch.joined(nulls));
            }
            finishInput(batch);
            start = end;
        }
        if (rows > start) {
            emitRows(batch, start, rows);
            batch.matched = true;
        }
    }

    @Override
    public void close() {
        columns.close();
    }

    private void emitRows(Batch batch, int start, int end) {
        for (int row = start; row < end; row++) {
            output.collect(batch.joined(columns.read(row)));
        }
    }

    private void finishInput(Batch batch) throws Exception {
        batch.finished++;
        batch.matched = false;
        finished++;
        while (finished == nextEventAt) {
            Event event = events.removeFirst();
            nextEventAt = events.isEmpty() ? -1 : events.getFirst().inputs;
            event.action.run();
        }
    }

    private static final class Event {
        final long inputs;
        final boolean isWatermark;
        final RunnableWithException action;

        Event(long inputs, boolean isWatermark, RunnableWithException action) {
            this.inputs = inputs;
            this.isWatermark = isWatermark;
            this.action = action;
        }
    }
}
