package dev.pybridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Standard output, which remembers why it could not be written. A PrintStream only knows that it
 * could not.
 */
final class StandardOutput extends PrintStream {
    private static final int READER_GONE = 141;

    private final AtomicReference<IOException> failure;

    StandardOutput() {
        this(new AtomicReference<>());
    }

    private StandardOutput(AtomicReference<IOException> failure) {
        super(
                new BufferedOutputStream(
                        new FileOutputStream(FileDescriptor.out) {
                            @Override
                            public void write(byte[] bytes, int offset, int length)
                                    throws IOException {
                                try {
                                    super.write(bytes, offset, length);
                                } catch (IOException e) {
                                    failure.compareAndSet(null, e);
                                    throw e;
                                }
                            }
                        },
                        1 << 16),
                false,
                UTF_8);
        this.failure = failure;
    }

    /** Flushes, and gives the command's exit status, which is not this one if rows were lost. */
    int statusAfter(int status) {
        if (!checkError()) {
            return status;
        } else if (String.valueOf(failure.get()).contains("Broken pipe")) {
            return READER_GONE;
        }
        System.err.println("Error: cannot write to standard output: " + failure.get().getMessage());
        return 1;
    }
}
