package dev.pybridge.common;

import java.time.Duration;
import java.util.concurrent.Future;

/** A clock, and timers on it. */
public interface Scheduler {
    long nanoTime();

    Future<?> after(Duration delay, Runnable task);
}
