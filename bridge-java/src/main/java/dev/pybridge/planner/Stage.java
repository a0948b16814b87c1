package dev.pybridge.planner;

import dev.pybridge.sql.InlineParser;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.delegation.PlannerFactory;

/** What PyBridge does at each step of planning. */
final class Stage {
    private final PlannerFactory.Context context;
    private Parser flinksParser;
    private Parser parser;

    Stage(PlannerFactory.Context context) {
        this.context = context;
    }

    /** Flink makes another parser when the SQL dialect changes. */
    @SuppressWarnings("ReferenceEquality")
    Parser parser(Parser flinks) {
        if (flinks != flinksParser) {
            parser =
                    InlineParser.around(
                            flinks,
                            context.getTableConfig(),
                            context.getCatalogManager(),
                            context.getFunctionCatalog(),
                            context.getModuleManager(),
                            context.getClassLoader());
            flinksParser = flinks;
        }
        return parser;
    }
}
