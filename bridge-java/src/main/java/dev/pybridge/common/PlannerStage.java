package dev.pybridge.common;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
            return flinks;
        }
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
