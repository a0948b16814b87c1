package dev.pybridge.operator;

import org.apache.flink.runtime.event.WatermarkEvent;
import org.apache.flink.streaming.api.operators.Input;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ExceptionInChainedOperatorException;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.OutputTag;
import org.apache.flink.util.function.RunnableWithException;

/** Hands what one operator of a sequence emits to the next. */
final class OperatorInput implements Output<StreamRecord<RowData>> {
    private final Input<RowData> next;

    OperatorInput(Input<RowData> next) {
        this.next = next;
    }

    @Override
    public void collect(StreamRecord<RowData> record) {
        try {
            next.processElement(record);
        } catch (Exception e) {
            throw new ExceptionInChainedOperatorException(e);
        }
    }

    @Override
    public <X> void collect(OutputTag<X> tag, StreamRecord<X> record) {
        throw new UnsupportedOperationException("Operators of a query have no side outputs.");
    }

    @Override
    public void emitWatermark(Watermark mark) {
        pass(() -> next.processWatermark(mark));
    }

    /** Only Flink 2 has these. */
    @Override
    public void emitWatermark(WatermarkEvent event) {
        pass(() -> next.processWatermark(event));
    }

    @Override
    public void emitWatermarkStatus(WatermarkStatus status) {
        pass(() -> next.processWatermarkStatus(status));
    }

    @Override
    public void emitLatencyMarker(LatencyMarker marker) {
        pass(() -> next.processLatencyMarker(marker));
    }

    @Override
    public void emitRecordAttributes(RecordAttributes attributes) {
        pass(() -> next.processRecordAttributes(attributes));
    }

    @Override
    public void close() {}

    private static void pass(RunnableWithException event) {
        try {
            event.run();
        } catch (Exception e) {
            throw new ExceptionInChainedOperatorException(e);
        }
    }
}
