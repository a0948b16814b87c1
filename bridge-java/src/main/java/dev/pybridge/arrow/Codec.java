package dev.pybridge.arrow;

import dev.pybridge.common.PythonException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FixedSizeBinaryVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.SmallIntVector;
import org.apache.arrow.vector.TinyIntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DistinctType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.utils.EncodingUtils;

/** One SQL type on the wire: its name for the worker, its Arrow type, and its values both ways. */
public final class Codec {
    private static final FieldType LIST = FieldType.nullable(ArrowType.List.INSTANCE);

    private final String sql;
    private final FieldType arrow;
    private final List<Codec> children;
    private final Function<FieldVector, Cells> binding;

    private Codec(
            String sql,
            FieldType arrow,
            List<Codec> children,
            Function<FieldVector, Cells> binding) {
        this.sql = sql;
        this.arrow = arrow;
        this.children = children;
        this.binding = binding;
    }

    public static Codec of(LogicalType type) {
        Codec codec = nullable(type);
        return type.isNullable()
                ? codec
                : new Codec(codec.sql + " NOT NULL", codec.arrow, codec.children, codec.binding);
    }

    /** The type as the worker's parser reads it. */
    public String sql() {
        return sql;
    }

    Field field(String name) {
        List<Field> fields = new ArrayList<>();
        for (Codec child : children) {
            fields.add(child.field("f" + fields.size()));
        }
        return new Field(name, arrow, fields);
    }

    Cells bind(FieldVector vector) {
        return binding.apply(vector);
    }

    private static Codec nullable(LogicalType type) {
        switch (type.getTypeRoot()) {
            case NULL:
            case BOOLEAN:
                return atomic(
                        type,
                        ArrowType.Bool.INSTANCE,
                        BitVector.class,
                        (v, i, value) -> v.setSafe(i, (Boolean) value ? 1 : 0),
                        (v, i) -> v.get(i) != 0);
            case TINYINT:
                return atomic(
                        type,
                        new ArrowType.Int(8, true),
                        TinyIntVector.class,
                        (v, i, value) -> v.setSafe(i, (byte) value),
                        TinyIntVector::get);
            case SMALLINT:
                return atomic(
                        type,
                        new ArrowType.Int(16, true),
                        SmallIntVector.class,
                        (v, i, value) -> v.setSafe(i, (short) value),
                        SmallIntVector::get);
            case INTEGER:
            case DATE:
            case TIME_WITHOUT_TIME_ZONE:
            case INTERVAL_YEAR_MONTH:
                // No schema travels, so the worker can give the same 32 bits their Arrow type.
                return atomic(
                        type,
                        new ArrowType.Int(32, true),
                        IntVector.class,
                        (v, i, value) -> v.setSafe(i, (int) value),
                        IntVector::get);
            case BIGINT:
            case INTERVAL_DAY_TIME:
                return atomic(
                        type,
                        new ArrowType.Int(64, true),
                        BigIntVector.class,
                        (v, i, value) -> v.setSafe(i, (long) value),
                        BigIntVector::get);
            case FLOAT:
                return atomic(
                        type,
                        new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE),
                        Float4Vector.class,
                        (v, i, value) -> v.setSafe(i, (float) value),
                        Float4Vector::get);
            case DOUBLE:
                return atomic(
                        type,
                        new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE),
                        Float8Vector.class,
                        (v, i, value) -> v.setSafe(i, (double) value),
                        Float8Vector::get);
            case DECIMAL:
                return decimal(
                        type,
                        LogicalTypeChecks.getPrecision(type),
                        LogicalTypeChecks.getScale(type));
            case TIMESTAMP_WITHOUT_TIME_ZONE:
                return timestamp("TIMESTAMP", LogicalTypeChecks.getPrecision(type));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
                return timestamp("TIMESTAMP_LTZ", LogicalTypeChecks.getPrecision(type));
            case CHAR:
            case VARCHAR:
                return new Codec(
                        name(type),
                        FieldType.nullable(ArrowType.Binary.INSTANCE),
                        List.of(),
                        v -> new StringCells((VarBinaryVector) v));
            case BINARY:
            case VARBINARY:
                return new Codec(
                        name(type),
                        FieldType.nullable(ArrowType.Binary.INSTANCE),
                        List.of(),
                        v -> new BytesCells((VarBinaryVector) v));
            case ARRAY:
                return array(((ArrayType) type).getElementType());
            case MAP:
                return map("MAP", type.getChildren().get(0), type.getChildren().get(1));
            case MULTISET:
                return map("MULTISET", type.getChildren().get(0), new IntType());
            case ROW:
            case STRUCTURED_TYPE:
                return row(
                        LogicalTypeChecks.getFieldNames(type),
                        LogicalTypeChecks.getFieldTypes(type));
            case DISTINCT_TYPE:
                return nullable(((DistinctType) type).getSourceType());
            default:
                throw new ValidationException(
                        "Python has no value for the type "
                                + type.asSummaryString()
                                + ". Cast it to another, such as STRING or BYTES.");
        }
    }

    private static String name(LogicalType type) {
        return type.is(LogicalTypeRoot.NULL) ? "NULL" : type.copy(true).asSummaryString();
    }

    private static <V extends BaseFixedWidthVector> Codec atomic(
            LogicalType type,
            ArrowType arrow,
            Class<V> vectorClass,
            FixedCells.Setter<V> setter,
            FixedCells.Getter<V> getter) {
        return atomic(name(type), arrow, vectorClass, setter, getter);
    }

    private static <V extends BaseFixedWidthVector> Codec atomic(
            String sql,
            ArrowType arrow,
            Class<V> vectorClass,
            FixedCells.Setter<V> setter,
            FixedCells.Getter<V> getter) {
        return new Codec(
                sql,
                FieldType.nullable(arrow),
                List.of(),
                vector -> new FixedCells<>(vectorClass.cast(vector), setter, getter));
    }

    private static Codec decimal(LogicalType type, int precision, int scale) {
        boolean compact = DecimalData.isCompact(precision);
        return atomic(
                type,
                new ArrowType.Decimal(precision, scale, 128),
                DecimalVector.class,
                (v, i, value) -> {
                    DecimalData decimal = (DecimalData) value;
                    if (compact && decimal.scale() == scale) {
                        v.setSafe(i, decimal.toUnscaledLong());
                    } else {
                        v.setBigEndianSafe(
                                i,
                                decimal.toBigDecimal()
                                        .setScale(scale, RoundingMode.HALF_UP)
                                        .unscaledValue()
                                        .toByteArray());
                    }
                },
                (v, i) -> {
                    long low = v.getDataBuffer().getLong(16L * i);
                    if (compact) {
                        return DecimalData.fromUnscaledLong(low, precision, scale);
                    }
                    boolean small = v.getDataBuffer().getLong(16L * i + 8) == low >> 63;
                    return DecimalData.fromBigDecimal(
                            small ? BigDecimal.valueOf(low, scale) : v.getObject(i),
                            precision,
                            scale);
                });
    }

    /**
     * Above precision 6, the microseconds and the nanoseconds beyond them: one count would span too
     * few years.
     */
    private static Codec timestamp(String name, int precision) {
        String sql = name + "(" + precision + ")";
        int perMilli = precision <= 3 ? 1 : 1_000;
        if (precision <= 6) {
            return atomic(
                    sql,
                    new ArrowType.Int(64, true),
                    BigIntVector.class,
                    (v, i, value) -> v.setSafe(i, ticks((TimestampData) value, perMilli)),
                    (v, i) -> moment(v.get(i), perMilli, 0));
        }
        return atomic(
                sql,
                new ArrowType.FixedSizeBinary(16),
                FixedSizeBinaryVector.class,
                (v, i, value) -> {
                    v.setIndexDefined(i);
                    v.getDataBuffer().setLong(16L * i, ticks((TimestampData) value, perMilli));
                    v.getDataBuffer()
                            .setLong(
                                    16L * i + 8,
                                    ((TimestampData) value).getNanoOfMillisecond() % 1000);
                },
                (v, i) ->
                        moment(
                                v.getDataBuffer().getLong(16L * i),
                                perMilli,
                                v.getDataBuffer().getInt(16L * i + 8)));
    }

    private static long ticks(TimestampData moment, int perMilli) {
        if (Math.abs(moment.getMillisecond()) >= Long.MAX_VALUE / perMilli) {
            throw new PythonException(
                    "The timestamp " + moment + " is too far out to be passed to Python.");
        }
        return moment.getMillisecond() * perMilli
                + moment.getNanoOfMillisecond() / (1_000_000 / perMilli);
    }

    private static TimestampData moment(long ticks, int perMilli, int nanos) {
        return TimestampData.fromEpochMillis(
                Math.floorDiv(ticks, perMilli),
                Math.floorMod(ticks, perMilli) * (1_000_000 / perMilli) + nanos);
    }

    private static Codec array(LogicalType elementType) {
        Codec element = of(elementType);
        return new Codec(
                "ARRAY<" + element.sql + ">",
                LIST,
                List.of(element),
                vector -> {
                    ListVector list = (ListVector) vector;
                    return new ArrayCells(list, elementType, element.bind(list.getDataVector()));
                });
    }

    /** A list of entries, since a Flink map may have a NULL key and an Arrow map may not. */
    private static Codec map(String name, LogicalType keyType, LogicalType valueType) {
        Codec entry = row(List.of("key", "value"), List.of(keyType, valueType));
        String parts =
                entry.children.get(0).sql
                        + (name.equals("MAP") ? ", " + entry.children.get(1).sql : "");
        return new Codec(
                name + "<" + parts + ">",
                LIST,
                List.of(entry),
                vector -> {
                    ListVector list = (ListVector) vector;
                    return new MapCells(
                            list, keyType, valueType, (RowCells) entry.bind(list.getDataVector()));
                });
    }

    private static Codec row(List<String> names, List<LogicalType> types) {
        List<Codec> fields = new ArrayList<>();
        StringJoiner sql = new StringJoiner(", ", "ROW<", ">");
        for (int i = 0; i < types.size(); i++) {
            fields.add(of(types.get(i)));
            sql.add(EncodingUtils.escapeIdentifier(names.get(i)) + " " + fields.get(i).sql);
        }
        return new Codec(
                sql.toString(),
                FieldType.nullable(ArrowType.Struct.INSTANCE),
                fields,
                vector -> {
                    Cells[] cells = new Cells[fields.size()];
                    Arrays.setAll(
                            cells, i -> fields.get(i).bind(vector.getChildrenFromFields().get(i)));
                    return new RowCells((StructVector) vector, types, cells);
                });
    }
}
