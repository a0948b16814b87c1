package dev.pybridge.common;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.slf4j.LoggerFactory;

/**
 * Attaches the package {@code dev.pybridge.planner} to Flink's planner.
 *
 * <p>A distribution hides the planner's classes in a class loader of their own. Those that extend
 * them are loaded in a child of it, so nothing outside that package may refer to them.
 */
public final class PlannerStage {
    private static final String PACKAGE = "dev.pybridge.planner.";
    private static final ClassLoader OURS = PlannerStage.class.getClassLoader();
    private static final Map<ClassLoader, ClassLoader> CHILDREN = new ConcurrentHashMap<>();
    private static final ThreadLocal<Boolean> TRANSLATING = ThreadLocal.withInitial(() -> false);

    /** Why the latest planner was left as Flink's own. */
    private static volatile String failure;

    private PlannerStage() {}

    /** A subclass of Flink's planner. Failing that, Flink's own, for queries without Python. */
    public static Planner attach(Planner flinks, PlannerFactory.Context context) {
        try {
            return (Planner)
                    CHILDREN.computeIfAbsent(flinks.getClass().getClassLoader(), Child::new)
                            .loadClass(PACKAGE + "Planners")
                            .getMethod("replacing", Planner.class, PlannerFactory.Context.class)
                            .invoke(null, flinks, context);
        } catch (ReflectiveOperationException | LinkageError e) {
            Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
            LoggerFactory.getLogger(PlannerStage.class)
                    .warn("PyBridge cannot attach to this Flink's planner.", cause);
            failure = cause.toString();
            return flinks;
        }
    }

    public static Optional<String> problem(Planner planner) {
        return planner.getClass().getClassLoader() instanceof Child
                ? Optional.empty()
                : Optional.of(explanation());
    }

    /** The stage wraps this around the making of a plan's operators. */
    public static <T> T translating(Supplier<T> operators) {
        TRANSLATING.set(true);
        try {
            return operators.get();
        } finally {
            TRANSLATING.remove();
        }
    }

    /** Fails in the making of an operator for a plan that has not been through the stage. */
    public static void require() {
        if (!TRANSLATING.get()) {
            throw new TableException(explanation());
        }
    }

    private static String explanation() {
        return "PyBridge could not attach to the planner of Flink "
                + EnvironmentInformation.getVersion()
                + ", without which Python functions could give wrong results. "
                + (failure == null
                        ? "Flink had made a planner before it loaded PyBridge. Put flink-pybridge.jar in lib/ and restart, or declare it before Flink's libraries in a build."
                        : "Use a Flink version that this PyBridge supports. The cause: " + failure);
    }

    private static final class Child extends ClassLoader {
        Child(ClassLoader planners) {
            super(planners);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith(PACKAGE)) {
                return name.startsWith("dev.pybridge.")
                        ? OURS.loadClass(name)
                        : super.loadClass(name, resolve);
            }
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded == null ? findClass(name) : loaded;
            }
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream file = OURS.getResourceAsStream(name.replace('.', '/') + ".class")) {
                if (file == null || !name.startsWith(PACKAGE)) {
                    throw new ClassNotFoundException(name);
                }
                byte[] bytes = file.readAllBytes();
                return defineClass(
                        name, bytes, 0, bytes.length, PlannerStage.class.getProtectionDomain());
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
