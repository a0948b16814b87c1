package dev.pybridge.operator;

import java.io.IOException;
import java.io.InvalidObjectException;
import org.apache.flink.pybridge.SerializedDefinition;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * What the planner is given for an operator. It never runs: the job graph gets its definition, from
 * which a TaskManager makes the real one. So no class that shadows one of Flink's is needed there.
 */
public class PlannedOperator extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final transient OperatorDefinition definition;

    public PlannedOperator(OperatorDefinition definition) {
        this.definition = definition;
        chainAlways();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) {
        throw new IllegalStateException("This operator runs only after it has been serialized.");
    }

    /** Protected, so that it holds for subclasses. */
    protected Object writeReplace() throws IOException {
        return new SerializedDefinition(definition);
    }

    /** The job graph names a subclass, which is also Flink's name for an operator of its own. */
    @SuppressWarnings("UnusedMethod")
    private void readObjectNoData() throws InvalidObjectException {
        throw new InvalidObjectException(
                "This job was planned without this version of PyBridge, so its Python operators cannot run here. Submit it again, from its last savepoint or retained checkpoint, with the same flink-pybridge.jar on the client.");
    }

    /**
     * Flink 1.20 would start a new chain here, where stock PyFlink does not, and so change the
     * operator ids.
     */
    private void chainAlways() {
        try {
            AbstractStreamOperator.class
                    .getMethod("setChainingStrategy", ChainingStrategy.class)
                    .invoke(this, ChainingStrategy.ALWAYS);
        } catch (NoSuchMethodException sinceFlink2) {
            // The operator's factory decides, and chains by default.
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
