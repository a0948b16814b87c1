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

        public Argument(Integer column, String pickle) {
            this.column = column;
            this.pickle = pickle;
        }
    }

    public final String name;
    public final Source source;
    public final Options options;
    public final boolean isTable;

    /** Whether the arguments reach the function as one row. */
    public final boolean takesRow;

    public final String resultType;
    public final List<Argument> arguments;

    public Call(
            String name,
            Source source,
            Options options,
            boolean isTable,
            boolean takesRow,
            String resultType,
            List<Argument> arguments) {
        this.name = name;
        this.source = source;
        this.options = options;
        this.isTable = isTable;
        this.takesRow = takesRow;
        this.resultType = resultType;
        this.arguments = List.copyOf(arguments);
    }
}
