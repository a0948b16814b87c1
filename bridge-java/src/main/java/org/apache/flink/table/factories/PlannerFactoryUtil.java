package org.apache.flink.table.factories;

import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.module.ModuleManager;

/**
 * Takes the place of Flink's class of this name, from which every table environment and gateway
 * session gets its planner.
 *
 * <p>When a job's jar holds PyBridge, this class alone is defined in Flink's class loader, where it
 * outlives the job. So it knows the rest by name only.
 */
public final class PlannerFactoryUtil {
    private static final String STAGE = "dev.pybridge.common.PlannerStage";

    private PlannerFactoryUtil() {}

    public static Planner createPlanner(
            Executor executor,
            TableConfig config,
            ClassLoader userCode,
            ModuleManager modules,
            CatalogManager catalogs,
            FunctionCatalog functions) {
        ClassLoader job = Thread.currentThread().getContextClassLoader();
        PlannerFactory.Context context =
                new PlannerFactory.DefaultPlannerContext(
                        executor, config, userCode, modules, catalogs, functions);
        Planner flinks =
                FactoryUtil.discoverFactory(
                                job, PlannerFactory.class, PlannerFactory.DEFAULT_IDENTIFIER)
                        .create(context);
        for (ClassLoader loader :
                new ClassLoader[] {PlannerFactoryUtil.class.getClassLoader(), job, userCode}) {
            try {
                return (Planner)
                        Class.forName(STAGE, true, loader)
                                .getMethod("attach", Planner.class, PlannerFactory.Context.class)
                                .invoke(null, flinks, context);
            } catch (ClassNotFoundException notInThisLoader) {
                // The next one may have it.
            } catch (ReflectiveOperationException e) {
                throw new TableException("PyBridge could not make the planner.", e);
            }
        }
        return flinks;
    }
}
