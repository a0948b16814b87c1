package dev.pybridge.cli;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/**
 * Takes over Ctrl-C. A shutdown hook would race with Flink's, which tear down the cluster under the
 * job.
 */
final class Interrupts {
    private Interrupts() {}

    /**
     * By reflection, because javac warns at any mention of the class, with no way to suppress it.
     */
    static void handle(Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object proxy =
                    MethodHandleProxies.asInterfaceInstance(
                            handler,
                            MethodHandles.dropArguments(
                                    MethodHandles.publicLookup()
                                            .findVirtual(
                                                    Runnable.class,
                                                    "run",
                                                    MethodType.methodType(void.class))
                                            .bindTo(action),
                                    0,
                                    signal));
            for (String name : List.of("INT", "TERM")) {
                signal.getMethod("handle", signal, handler)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
