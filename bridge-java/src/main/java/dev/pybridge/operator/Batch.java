package dev.pybridge.operator;

import dev.pybridge.protocol.Results;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Inputs that go to a worker together, and what becomes of their results. */
interface Batch {
    int size();

    /** About how much memory it holds. */
    long bytes();

    /** Its inputs as an Arrow IPC message. Called once, after which none is added. */
    ByteBuffer serialize() throws IOException;

    /** Takes its next results, and tells the {@link InputOrder} of each input that they finish. */
    void accept(Results results) throws Exception;
}
