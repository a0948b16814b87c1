package dev.pybridge.sql;

import dev.pybridge.function.DeclaredFunction;
import dev.pybridge.function.Resolver;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogFunctionImpl;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.catalog.FunctionLanguage;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.FunctionAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.functions.FunctionIdentifier;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.operations.ExecutableOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ddl.CreateCatalogFunctionOperation;
import org.apache.flink.table.operations.ddl.CreateTempSystemFunctionOperation;

/** Has a worker load an inline function, and then registers or stores it. */
final class Registration {
    private static final String HIVE = "org.apache.flink.table.catalog.hive.HiveCatalog";

    /** Hive's metastore holds 4,000 characters of a class name, to which Flink adds a prefix. */
    private static final int HIVE_LIMIT = 4000 - "flink:python:".length();

    private final CreateFunction create;
    private final Parser parser;

    Registration(CreateFunction create, Parser parser) {
        this.create = create;
        this.parser = parser;
    }

    /**
     * It has Flink's own classes, by which the gateway tells what an initialization file may hold.
     */
    Operation asOperation(CatalogManager catalogs) {
        UserDefinedFunction unchecked = create.function.unchecked().toFlink();
        if (create.scope == CreateFunction.Scope.TEMPORARY_SYSTEM) {
            return new CreateTempSystemFunctionOperation(
                    create.function.name, create.ifNotExists, unchecked) {
                @Override
                public TableResultInternal execute(Context context) {
                    return register(context);
                }
            };
        }
        return new CreateCatalogFunctionOperation(
                catalogs.qualifyIdentifier(UnresolvedIdentifier.of(create.path)),
                new Instance(unchecked),
                create.ifNotExists,
                create.scope == CreateFunction.Scope.TEMPORARY) {
            @Override
            public TableResultInternal execute(Context context) {
                return register(context);
            }
        };
    }

    private TableResultInternal register(ExecutableOperation.Context context) {
        FunctionCatalog functions = context.getFunctionCatalog();
        String name = create.function.name;
        if (create.scope != CreateFunction.Scope.TEMPORARY_SYSTEM && create.path.size() == 1) {
            FunctionNames.requireNotBuiltIn(name, functions.getFunctions(), parser);
            if (context.getModuleManager().getFunctionDefinition(name).isPresent()) {
                throw new ValidationException(
                        "A module that is loaded has a function '"
                                + name
                                + "', which queries would call instead. Choose another name, or use SHOW MODULES and UNLOAD MODULE.");
            }
        }
        if (!create.replace && exists(context)) {
            if (create.ifNotExists) {
                return TableResultInternal.TABLE_RESULT_OK;
            }
            throw new ValidationException(
                    "The function "
                            + String.join(".", create.path)
                            + " already exists. Drop it, or use CREATE OR REPLACE.");
        }
        // Before anything is dropped, so that a mistake leaves the old function in place.
        DeclaredFunction declared = Resolver.inline(create.function, context.getTableConfig());
        CatalogFunction instance = new Instance(declared.toFlink());
        UnresolvedIdentifier path = UnresolvedIdentifier.of(create.path);
        if (create.scope == CreateFunction.Scope.CATALOG) {
            ObjectIdentifier identifier = context.getCatalogManager().qualifyIdentifier(path);
            store(
                    context.getCatalogManager()
                            .getCatalogOrThrowException(identifier.getCatalogName()),
                    identifier,
                    StoredFunction.classNameOf(create.function, declared));
        } else if (create.scope == CreateFunction.Scope.TEMPORARY) {
            if (create.replace) {
                functions.dropTemporaryCatalogFunction(path, true);
            }
            functions.registerTemporaryCatalogFunction(path, instance, create.ifNotExists);
        } else {
            if (create.replace) {
                functions.dropTemporarySystemFunction(name, true);
            }
            functions.registerTemporarySystemFunction(name, instance, create.ifNotExists);
        }
        return TableResultInternal.TABLE_RESULT_OK;
    }

    private boolean exists(ExecutableOperation.Context context) {
        if (create.scope == CreateFunction.Scope.TEMPORARY_SYSTEM) {
            return context.getFunctionCatalog()
                    .hasTemporarySystemFunction(
                            FunctionIdentifier.normalizeName(create.function.name));
        }
        CatalogManager catalogs = context.getCatalogManager();
        ObjectIdentifier identifier =
                catalogs.qualifyIdentifier(UnresolvedIdentifier.of(create.path));
        return create.scope == CreateFunction.Scope.TEMPORARY
                ? context.getFunctionCatalog().hasTemporaryCatalogFunction(identifier)
                : catalogs.getCatalogOrThrowException(identifier.getCatalogName())
                        .functionExists(identifier.toObjectPath());
    }

    private void store(Catalog catalog, ObjectIdentifier identifier, String className) {
        // The metastore would try again for minutes before it gave up.
        if (className.length() > HIVE_LIMIT && catalog.getClass().getName().equals(HIVE)) {
            throw new ValidationException(
                    create.function.name
                            + " is too large for Hive's metastore: compressed, it takes "
                            + className.length()
                            + " characters, and "
                            + HIVE_LIMIT
                            + " fit. Move code into a library that PACKAGES names, or use CREATE TEMPORARY FUNCTION.");
        }
        ObjectPath path = identifier.toObjectPath();
        CatalogFunction function = new CatalogFunctionImpl(className, FunctionLanguage.PYTHON);
        try {
            if (create.replace && catalog.functionExists(path)) {
                catalog.alterFunction(path, function, false);
            } else {
                catalog.createFunction(path, function, create.ifNotExists);
            }
        } catch (FunctionAlreadyExistException
                | FunctionNotExistException
                | DatabaseNotExistException e) {
            throw new ValidationException(e.getMessage(), e);
        } catch (UnsupportedOperationException e) {
            throw new ValidationException(
                    "The catalog "
                            + identifier.getCatalogName()
                            + " does not store functions. Use another catalog, or CREATE TEMPORARY FUNCTION.");
        }
    }

    /** Flink's own has no class name, without which DESCRIBE FUNCTION fails. */
    private static final class Instance extends FunctionCatalog.InlineCatalogFunction {
        Instance(UserDefinedFunction function) {
            super(function);
        }

        @Override
        public String getClassName() {
            return "(inline)";
        }

        @Override
        public FunctionLanguage getFunctionLanguage() {
            return FunctionLanguage.PYTHON;
        }
    }
}
