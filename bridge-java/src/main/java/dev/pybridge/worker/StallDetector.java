package dev.pybridge.worker;

import dev.pybridge.common.Scheduler;
import java.time.Duration;

/** Tells when a worker has owed a message for too long. One thread records, and another asks. */
final class StallDetector {
    private final Scheduler clock;
    private final Duration limit;
    private volatile long owed;
    private volatile long since;
    private long reportedSince;

    StallDetector(Scheduler clock, Duration limit) {
        this.clock = clock;
        this.limit = limit;
        this.since = clock.nanoTime();
        this.reportedSince = since - 1;
    }

    /** The worker has been given so many things to do. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only one thread records.
    void expect(int count) {
        if (owed == 0) {
            since = clock.nanoTime();
        }
        owed += count;
    }

    /** Its message has been taken, and ends so many of them. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void progress(int count) {
        since = clock.nanoTime();
        owed -= count;
    }

    /** True once for each stall. */
    boolean hasStalled() {
        long start = since;
        boolean stalled =
                owed > 0 && start != reportedSince && clock.nanoTime() - start > limit.toNanos();
        reportedSince = stalled ? start : reportedSince;
        return stalled;
    }
}
