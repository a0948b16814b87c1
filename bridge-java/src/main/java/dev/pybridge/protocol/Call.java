package dev.pybridge.protocol;

import java.io.Serializable;
import java.util.List;
import javax.annotation.Nullable;

/** One place where a query calls a function. */
public final class Call implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The number of a column, or a constant as Flink's planner pickles it, in Base64. */
    public static final class Argument implements Serializable {
        private static final long serialVersionUID = 1L;

        @Nullable public final Integer column;
        @Nullable public final String pickle;

        /** True if the column holds a constant, which the function is to get as one value. */
        @Nullable public final Boolean isConstant;

        /** Its name, if all arguments reach the function as the fields of one row. */
        @Nullable public final String field;

        /** The column's type, if the function declares other names for the fields in it. */
        @Nullable public final String type;

        public Argument(
                Integer column, String pickle, Boolean isConstant, String field, String type) {
            this.column = column;
            this.pickle = pickle;
            this.isConstant = isConstant;
            this.field = field;
            this.type = type;
        }
    }

    public final String name;
    public final Source source;
    public final Options options;
    public final boolean isTable;
    public final String resultType;
    public final List<Argument> arguments;

    /** A column of booleans. Where it is false, no call is made and the result is NULL. */
    @Nullable public final Integer guard;

    public Call(
            String name,
            Source source,
            Options options,
            boolean isTable,
            String resultType,
            List<Argument> arguments,
            Integer guard) {
        this.name = name;
        this.source = source;
        this.options = options;
        this.isTable = isTable;
        this.resultType = resultType;
        this.arguments = List.copyOf(arguments);
        this.guard = guard;
    }
}
