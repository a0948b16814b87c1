package org.apache.flink.table.catalog.hive.factories;

import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.hive.client.HiveShim;
import org.apache.flink.table.factories.FunctionDefinitionFactory;
import org.apache.flink.table.functions.FunctionDefinition;

/**
 * Hive's catalog is released for Flink 1.20 only. On Flink 2 it runs once this takes the place of its factory for
 * Hive's own Java functions, which Flink asks for and never uses for Python.
 */
public class HiveFunctionDefinitionFactory implements FunctionDefinitionFactory {
    public HiveFunctionDefinitionFactory(HiveShim shim) {}

    @Override
    public FunctionDefinition createFunctionDefinition(String name, CatalogFunction function, Context context) {
        throw new UnsupportedOperationException();
    }
}
