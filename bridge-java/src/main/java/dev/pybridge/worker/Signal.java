package dev.pybridge.worker;

import java.util.concurrent.Semaphore;

/** Tells one consuming thread that a worker has sent something, or has failed. */
public final class Signal {
    private final Semaphore raised = new Semaphore(0);
    private final Runnable listener;

    /** The listener runs on whichever thread raises it, and must not block. */
    public Signal(Runnable listener) {
        this.listener = listener;
    }

    public void raise() {
        if (raised.availablePermits() == 0) {
            raised.release();
        }
        listener.run();
    }

    /** Returns at once if it has been raised since the last call. */
    public void await() throws InterruptedException {
        raised.acquire();
    }
}
