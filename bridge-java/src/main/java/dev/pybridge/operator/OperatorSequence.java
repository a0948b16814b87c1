package dev.pybridge.operator;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.Input;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactoryUtil;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.SerializedValue;

/** Stateless operators, one behind the other, that the job graph counts as one. Or none. */
public final class OperatorSequence implements OperatorDefinition {
    private static final long serialVersionUID = 1L;

    /** One of the operators. It reports its metrics under its own name. */
    public static final class Member implements Serializable {
        private static final long serialVersionUID = 1L;

        private final String name;

        /** Generated code refers to the job's classes, so the job's class loader reads it. */
        private final SerializedValue<StreamOperatorFactory<RowData>> factory;

        public Member(String name, StreamOperatorFactory<RowData> factory) {
            this.name = name;
            try {
                this.factory = new SerializedValue<>(factory);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private final List<Member> members;

    public OperatorSequence(List<Member> members) {
        this.members = List.copyOf(members);
    }

    @Override
    public OneInputStreamOperator<RowData, RowData> create() {
        return new Running(members);
    }

    private static final class Running extends AbstractStreamOperator<RowData>
            implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
        private static final long serialVersionUID = 1L;

        private final List<Member> members;
        private final List<OneInputStreamOperator<RowData, RowData>> operators = new ArrayList<>();
        private transient Output<StreamRecord<RowData>> first;

        Running(List<Member> members) {
            this.members = members;
        }

        /** From the last to the first, as Flink opens a chain. */
        @Override
        @SuppressWarnings("unchecked")
        public void open() throws Exception {
            super.open();
            first = output;
            for (int i = members.size() - 1; i >= 0; i--) {
                StreamConfig own = new StreamConfig(getOperatorConfig().getConfiguration().clone());
                own.setOperatorName(members.get(i).name);
                own.setOperatorID(
                        new OperatorID(
                                getOperatorID().getLowerPart() + i + 1,
                                getOperatorID().getUpperPart()));
                OneInputStreamOperator<RowData, RowData> operator =
                        StreamOperatorFactoryUtil
                                .<RowData, OneInputStreamOperator<RowData, RowData>>createOperator(
                                        members.get(i)
                                                .factory
                                                .deserializeValue(getUserCodeClassloader()),
                                        (StreamTask<RowData, ?>) getContainingTask(),
                                        own,
                                        first,
                                        null)
                                .f0;
                operators.add(0, operator);
                operator.open();
                first = new OperatorInput((Input<RowData>) operator);
            }
        }

        @Override
        public void processElement(StreamRecord<RowData> record) {
            first.collect(record);
        }

        @Override
        public void processWatermark(Watermark mark) {
            first.emitWatermark(mark);
        }

        @Override
        public void processWatermarkStatus(WatermarkStatus status) {
            first.emitWatermarkStatus(status);
        }

        @Override
        public void processLatencyMarker(LatencyMarker marker) {
            first.emitLatencyMarker(marker);
        }

        @Override
        public void processRecordAttributes(RecordAttributes attributes) {
            first.emitRecordAttributes(attributes);
        }

        @Override
        public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
            for (OneInputStreamOperator<RowData, RowData> operator : operators) {
                operator.prepareSnapshotPreBarrier(checkpointId);
            }
        }

        @Override
        public void endInput() throws Exception {
            for (OneInputStreamOperator<RowData, RowData> operator : operators) {
                if (operator instanceof BoundedOneInput) {
                    ((BoundedOneInput) operator).endInput();
                }
            }
        }

        @Override
        public void finish() throws Exception {
            for (OneInputStreamOperator<RowData, RowData> operator : operators) {
                operator.finish();
            }
        }

        @Override
        public void close() throws Exception {
            List<AutoCloseable> all = new ArrayList<>();
            operators.forEach(operator -> all.add(operator::close));
            all.add(super::close);
            IOUtils.closeAll(all);
        }
    }
}
