package dev.pybridge.protocol;

import java.io.Serializable;
import java.util.List;
import javax.annotation.Nullable;

/** How a keyed operator uses its calls, all of which are aggregates. */
public final class Aggregation implements Serializable {
    private static final long serialVersionUID = 1L;

    /** Which rows reach a call. */
    public static final class Condition implements Serializable {
        private static final long serialVersionUID = 1L;

        /** A column that must be true. */
        @Nullable public final Integer filter;

        public final boolean isDistinct;

        public Condition(Integer filter, boolean isDistinct) {
            this.filter = filter;
            this.isDistinct = isDistinct;
        }
    }

    /** A field of a call's accumulator that has a state of its own. */
    public static final class View implements Serializable {
        private static final long serialVersionUID = 1L;

        public final int call;
        public final int field;
        public final String name;

        /** Of a list's elements, or of a map's keys and values. */
        public final List<String> types;

        public View(int call, int field, String name, List<String> types) {
            this.call = call;
            this.field = field;
            this.name = name;
            this.types = List.copyOf(types);
        }
    }

    /** One for each call. */
    public final List<Condition> conditions;

    public final List<View> views;

    /** How many of the calls give their values. A count of the rows may follow them. */
    public final int values;

    /** The call that counts the rows, where some may be retracted. */
    @Nullable public final Integer rowCount;

    /** Whether the first call is a table aggregate, whose result type is that of a row. */
    public final boolean isTable;

    /** Whether values are emitted on request. Otherwise each batch emits what it has changed. */
    public final boolean isWindowed;

    public final boolean emitsUpdateBefore;
    public final boolean emitsUnchanged;

    public Aggregation(
            List<Condition> conditions,
            List<View> views,
            int values,
            Integer rowCount,
            boolean isTable,
            boolean isWindowed,
            boolean emitsUpdateBefore,
            boolean emitsUnchanged) {
        this.conditions = List.copyOf(conditions);
        this.views = List.copyOf(views);
        this.values = values;
        this.rowCount = rowCount;
        this.isTable = isTable;
        this.isWindowed = isWindowed;
        this.emitsUpdateBefore = emitsUpdateBefore;
        this.emitsUnchanged = emitsUnchanged;
    }
}
