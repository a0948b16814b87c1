package dev.pybridge.common;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** A clock that moves only when it is told to. */
public final class ManualScheduler implements Scheduler {
    private final TreeMap<Long, List<FutureTask<?>>> timers = new TreeMap<>();
    private long now;

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public Future<?> after(Duration delay, Runnable task) {
        FutureTask<?> timer = new FutureTask<>(task, null);
        timers.computeIfAbsent(now + delay.toNanos(), time -> new ArrayList<>()).add(timer);
        return timer;
    }

    public void pass(Duration time) {
        now += time.toNanos();
        while (!timers.isEmpty() && timers.firstKey() <= now) {
            timers.pollFirstEntry().getValue().forEach(FutureTask::run);
        }
    }
}
