package dev.pybridge.operator;

import java.io.Serializable;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.table.data.RowData;

/** All that an operator is made from. The job graph holds this in its place. */
public interface OperatorDefinition extends Serializable {
    OneInputStreamOperator<RowData, RowData> create();
}
