package dev.pybridge.sql;

import static java.util.stream.Collectors.toSet;

import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.module.Module;
import org.apache.flink.table.module.ModuleEntry;
import org.apache.flink.table.module.ModuleManager;
import org.apache.flink.table.operations.LoadModuleOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.util.StringUtils;

/**
 * {@code LOAD MODULE python}, any number of times. Flink names a module after its factory, so later
 * ones become {@code python_2} and so on.
 */
final class LoadPackages extends LoadModuleOperation {
    private LoadPackages(LoadModuleOperation flinks) {
        super(flinks.getModuleName(), flinks.getOptions());
    }

    static Operation inPlaceOf(LoadModuleOperation flinks) {
        return flinks.getModuleName().equals(PythonModuleFactory.IDENTIFIER)
                ? new LoadPackages(flinks)
                : flinks;
    }

    @Override
    public TableResultInternal execute(Context context) {
        ModuleManager modules = context.getModuleManager();
        Set<String> taken =
                modules.listFullModules().stream().map(ModuleEntry::name).collect(toSet());
        Module module = create(context);
        Set<String> known = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        known.addAll(modules.listFunctions());
        for (String function : module.listFunctions()) {
            if (known.contains(function)) {
                throw new ValidationException(
                        "A module that is loaded has a function '"
                                + function
                                + "' too. Give one another name, with name=, or use SHOW MODULES and UNLOAD MODULE.");
            } else if (isTemporary(function, context)) {
                throw new ValidationException(
                        "This session has a temporary function '"
                                + function
                                + "' too, which the module would hide. Drop it, or give the package's another name, with name=.");
            }
        }
        String name = getModuleName();
        for (int number = 2; taken.contains(name); number++) {
            name = getModuleName() + "_" + number;
        }
        modules.loadModule(name, module);
        return TableResultInternal.TABLE_RESULT_OK;
    }

    private Module create(Context context) {
        try {
            return FactoryUtil.createModule(
                    getModuleName(),
                    getOptions(),
                    context.getTableConfig(),
                    context.getResourceManager().getUserClassLoader());
        } catch (ValidationException e) {
            // Flink's message only repeats the options.
            throw new ValidationException(
                    "Cannot load the module: "
                            + Objects.requireNonNullElse(e.getCause(), e).getMessage(),
                    e);
        }
    }

    private static boolean isTemporary(String function, Context context) {
        CatalogManager catalogs = context.getCatalogManager();
        return (!StringUtils.isNullOrWhitespaceOnly(catalogs.getCurrentDatabase())
                && context.getFunctionCatalog()
                        .hasTemporaryCatalogFunction(
                                catalogs.qualifyIdentifier(UnresolvedIdentifier.of(function))));
    }
}
