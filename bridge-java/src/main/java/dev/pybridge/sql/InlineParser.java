package dev.pybridge.sql;

import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.module.ModuleManager;

/** The parser that a planner hands out. */
public final class InlineParser {
    private InlineParser() {}

    public static Parser around(
            Parser flinks,
            TableConfig config,
            CatalogManager catalogs,
            FunctionCatalog functions,
            ModuleManager modules,
            ClassLoader userCode) {
        return flinks;
    }
}
