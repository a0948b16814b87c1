package dev.pybridge.function;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.python.PythonEnv;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.runtime.generated.GeneratedJoinCondition;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;

/**
 * Stands among the arguments of a Python call, and tells the operator how to make that call. Flink
 * takes it for a nested Python call, which is all that it hands on besides columns and literals.
 *
 * <p>Compiled plans name these classes. One that changes its meaning needs a new name.
 */
public abstract class Marker extends ScalarFunction implements PythonFunction {
    private static final long serialVersionUID = 1L;

    /** Not an argument: the call is made only where this column is true, and is NULL elsewhere. */
    public static final class When extends Marker {
        private static final long serialVersionUID = 1L;
    }

    /** The column holds a literal, and reaches the function as one value. */
    public static final class Constant extends Marker {
        private static final long serialVersionUID = 1L;
    }

    /** The column is a field of the one row that the function takes. */
    public static final class Field extends Marker {
        private static final long serialVersionUID = 1L;

        public final String name;

        public Field(String name) {
            this.name = name;
        }
    }

    /** Not an argument: a table function's row counts only if it and its input meet this. */
    public static final class Matching extends Marker {
        private static final long serialVersionUID = 1L;

        public final GeneratedJoinCondition condition;

        public Matching(GeneratedJoinCondition condition) {
            this.condition = condition;
        }
    }

    private Marker() {}

    /** Flink requires it. */
    public Object eval(Object... arguments) {
        throw new IllegalStateException(this + " is not a function to be called.");
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        return TypeInference.newBuilder()
                .outputTypeStrategy(TypeStrategies.explicit(DataTypes.BOOLEAN()))
                .build();
    }

    @Override
    public byte[] getSerializedPythonFunction() {
        return new byte[0];
    }

    @Override
    public PythonEnv getPythonEnv() {
        return new PythonEnv(PythonEnv.ExecType.PROCESS);
    }
}
