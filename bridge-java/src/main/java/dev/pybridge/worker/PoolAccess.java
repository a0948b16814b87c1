package dev.pybridge.worker;

import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.PythonException;
import java.util.Optional;
import org.apache.flink.configuration.ReadableConfig;

/** The address of an external worker pool, and the secret that may be sent there. */
final class PoolAccess {
    final String address;
    final String secret;

    private PoolAccess(String address, String secret) {
        this.address = address;
        this.secret = secret;
    }

    /** A machine's own secret goes only to the pool that the machine's own options name. */
    static Optional<PoolAccess> of(ReadableConfig job, ReadableConfig machine) {
        Optional<String> address = job.getOptional(BridgeOptions.POOL_ADDRESS);
        if (address.isEmpty()) {
            return Optional.empty();
        }
        Optional<String> inVariable =
                Optional.ofNullable(System.getenv(BridgeOptions.POOL_SECRET_VARIABLE));
        Optional<String> secret = job.getOptional(BridgeOptions.POOL_SECRET).or(() -> inVariable);
        boolean isMachines =
                secret.equals(inVariable)
                        || secret.equals(machine.getOptional(BridgeOptions.POOL_SECRET));
        if (secret.isEmpty()) {
            throw new PythonException(
                    "python.bridge.pool.address needs the pool's secret, in python.bridge.pool.secret or PYBRIDGE_POOL_SECRET.");
        } else if (isMachines && !address.equals(machine.getOptional(BridgeOptions.POOL_ADDRESS))) {
            throw new PythonException(
                    "The job names the worker pool at "
                            + address.get()
                            + ", but this machine's pool secret goes only to the python.bridge.pool.address of its own configuration. Set that there, or give the job another python.bridge.pool.secret.");
        }
        return Optional.of(new PoolAccess(address.get(), secret.get().strip()));
    }
}
