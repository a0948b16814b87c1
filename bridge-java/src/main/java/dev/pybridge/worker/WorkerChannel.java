package dev.pybridge.worker;

import dev.pybridge.protocol.Results;
import java.nio.ByteBuffer;

/** Carries batches to one worker and their results back, in order, for one consuming thread. */
public interface WorkerChannel {
    /** Never blocks, so the caller must bound what it sends. */
    void send(ByteBuffer rows, int inputs);

    /** Answers the read of state for which the worker waits. */
    void reply(ByteBuffer entries);

    /** The next results, or null. */
    Results poll();

    /** Throws if the worker has failed, in whatever way. */
    void check();
}
