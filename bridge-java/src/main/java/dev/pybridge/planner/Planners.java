package dev.pybridge.planner;

import org.apache.flink.table.api.TableException;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.planner.delegation.BatchPlanner;
import org.apache.flink.table.planner.delegation.StreamPlanner;

/** Flink's two planners, each with a {@link Stage}. Tools cast a planner, so no proxy would do. */
public final class Planners {
    private Planners() {}

    public static Planner replacing(Planner flinks, PlannerFactory.Context context) {
        if (flinks.getClass() == StreamPlanner.class) {
            return new Streaming(context);
        } else if (flinks.getClass() == BatchPlanner.class) {
            return new Batch(context);
        }
        throw new TableException(flinks.getClass().getName() + " is not one of Flink's planners.");
    }

    /** Public, since PyFlink calls a planner's methods by reflection. */
    public static final class Streaming extends StreamPlanner {
        private final Stage stage;

        Streaming(PlannerFactory.Context context) {
            super(
                    context.getExecutor(),
                    context.getTableConfig(),
                    context.getModuleManager(),
                    context.getFunctionCatalog(),
                    context.getCatalogManager(),
                    context.getClassLoader());
            stage = new Stage(context);
        }

        @Override
        public Parser getParser() {
            return stage.parser(super.getParser());
        }
    }

    /** The same for batch mode. */
    public static final class Batch extends BatchPlanner {
        private final Stage stage;

        Batch(PlannerFactory.Context context) {
            super(
                    context.getExecutor(),
                    context.getTableConfig(),
                    context.getModuleManager(),
                    context.getFunctionCatalog(),
                    context.getCatalogManager(),
                    context.getClassLoader());
            stage = new Stage(context);
        }

        @Override
        public Parser getParser() {
            return stage.parser(super.getParser());
        }
    }
}
