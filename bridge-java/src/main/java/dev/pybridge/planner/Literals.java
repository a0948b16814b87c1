package dev.pybridge.planner;

import java.math.BigDecimal;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexLiteral;

/**
 * Flink pickles a literal argument itself: some types without their last digits, others not at all.
 */
final class Literals {
    private Literals() {}

    static boolean arriveExact(RexLiteral literal) {
        if (literal.isNull()) {
            return true;
        }
        RelDataType type = literal.getType();
        Object value = literal.getValue3();
        switch (type.getSqlTypeName()) {
            case BOOLEAN:
            case CHAR:
            case VARCHAR:
            case DATE:
                return true;
            case TINYINT:
            case SMALLINT:
            case INTEGER:
            case BIGINT:
            case DECIMAL:
                return ((BigDecimal) value).scale() == type.getScale();
            case FLOAT:
            case DOUBLE:
                return value instanceof BigDecimal;
            case TIME:
            case TIMESTAMP:
                return type.getPrecision() <= 3;
            default:
                return false;
        }
    }
}
