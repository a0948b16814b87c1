package dev.pybridge.benchmark;

import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** The megabytes that a running job holds. */
final class Memory {
    private Memory() {}

    /** The largest worker's resident memory, and the JVM's live heap and direct buffers. */
    static void report() {
        Mode.report(
                "worker",
                ProcessHandle.current()
                                .descendants()
                                .mapToLong(Memory::residentBytes)
                                .max()
                                .orElse(0)
                        >> 20);
        System.gc();
        // Another thread frees the direct buffers of earlier jobs, after a collection.
        LockSupport.parkNanos(500_000_000);
        System.gc();
        long direct =
                ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
        Mode.report(
                "jvm",
                (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() + direct)
                        >> 20);
    }

    /** Of a worker. Stock also keeps PyFlink running for the client, which is not counted. */
    private static long residentBytes(ProcessHandle process) {
        try {
            return process.info().commandLine().orElse("").contains("callback_server")
                    ? 0
                    : 4096
                            * Long.parseLong(
                                    Files.readString(Path.of("/proc/" + process.pid() + "/statm"))
                                            .split(" ", -1)[1]);
        } catch (IOException ended) {
            return 0;
        }
    }
}
