package dev.pybridge.function;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.types.AbstractDataType;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.UnresolvedDataType;
import org.apache.flink.table.types.extraction.DataTypeExtractor;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.UnresolvedUserDefinedType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.flink.table.types.utils.TypeInfoDataTypeConverter;

/** Flink's own type parser and extractors, for places that have no catalog. */
public final class Types implements DataTypeFactory {
    public static final Types FACTORY = new Types();

    private Types() {}

    /** The type that a function declares. For a table function, that is always a row. */
    public static LogicalType resultOf(PythonFunction function) {
        UserDefinedFunction definition = (UserDefinedFunction) function;
        LogicalType type =
                definition
                        .getTypeInference(FACTORY)
                        .getOutputTypeStrategy()
                        .inferType(null)
                        .orElseThrow()
                        .getLogicalType();
        return definition.getKind() == FunctionKind.TABLE && !type.is(LogicalTypeRoot.ROW)
                ? RowType.of(type)
                : type;
    }

    @Override
    public DataType createDataType(AbstractDataType<?> type) {
        return type instanceof DataType
                ? (DataType) type
                : ((UnresolvedDataType) type).toDataType(this);
    }

    @Override
    public DataType createDataType(String text) {
        return TypeConversions.fromLogicalToDataType(createLogicalType(text));
    }

    @Override
    public DataType createDataType(UnresolvedIdentifier identifier) {
        return TypeConversions.fromLogicalToDataType(createLogicalType(identifier));
    }

    @Override
    public <T> DataType createDataType(Class<T> type) {
        return DataTypeExtractor.extractFromType(this, type);
    }

    @Override
    public <T> DataType createDataType(TypeInformation<T> type) {
        return TypeInfoDataTypeConverter.toDataType(this, type);
    }

    @Override
    public <T> DataType createRawDataType(Class<T> type) {
        throw new ValidationException(
                "Python has no value for the class "
                        + type.getName()
                        + ". Map it to a Row, a tuple or a POJO first.");
    }

    @Override
    public <T> DataType createRawDataType(TypeInformation<T> type) {
        return createRawDataType(type.getTypeClass());
    }

    @Override
    public LogicalType createLogicalType(String text) {
        LogicalType type =
                LogicalTypeParser.parse(text, Thread.currentThread().getContextClassLoader());
        requireResolved(type);
        return type;
    }

    @Override
    public LogicalType createLogicalType(UnresolvedIdentifier identifier) {
        throw new ValidationException(
                "There is no SQL type named " + identifier.asSummaryString() + ".");
    }

    private void requireResolved(LogicalType type) {
        if (type instanceof UnresolvedUserDefinedType) {
            createLogicalType(((UnresolvedUserDefinedType) type).getUnresolvedIdentifier());
        }
        type.getChildren().forEach(this::requireResolved);
    }
}
