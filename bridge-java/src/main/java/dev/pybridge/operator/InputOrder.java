package dev.pybridge.operator;

import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.util.function.RunnableWithException;

/** Counts inputs in and out, and keeps watermarks and the like in their places between them. */
final class InputOrder {
    private final Deque<Event> events = new ArrayDeque<>();
    private long accepted;
    private long finished;
    private long nextEventAt = -1;

    /** How many inputs do not yet have all their results out. */
    long inFlight() {
        return accepted - finished;
    }

    void acceptInput() {
        accepted++;
    }

    /** The oldest input in flight has all its results out. */
    void finishInput() throws Exception {
        finished++;
        while (finished == nextEventAt) {
            Event event = events.removeFirst();
            nextEventAt = events.isEmpty() ? -1 : events.getFirst().position;
            event.action.run();
        }
    }

    /**
     * Runs the action once all inputs so far are finished. A watermark replaces one that waits at
     * the same place.
     */
    void afterInputs(boolean isWatermark, RunnableWithException action) throws Exception {
        if (accepted == finished) {
            action.run();
            return;
        }
        Event last = events.peekLast();
        if (isWatermark && last != null && last.isWatermark && last.position == accepted) {
            events.removeLast();
        }
        events.addLast(new Event(accepted, isWatermark, action));
        nextEventAt = events.getFirst().position;
    }

    private static final class Event {
        final long position;
        final boolean isWatermark;
        final RunnableWithException action;

        Event(long position, boolean isWatermark, RunnableWithException action) {
            this.position = position;
            this.isWatermark = isWatermark;
            this.action = action;
        }
    }
}
