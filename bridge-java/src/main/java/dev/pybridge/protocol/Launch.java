package dev.pybridge.protocol;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.annotation.Nullable;

/**
 * How a worker starts, and where it connects. Under a worker pool, paths start from the job's
 * folder there.
 */
public final class Launch {
    /** What pip installs before the worker imports anything. */
    public static final class Requirements {
        @Nullable public final String file;
        @Nullable public final String wheels;
        @Nullable public final String cache;

        /** Where pip runs, and a digest of the files there that the requirements name. */
        @Nullable public final String directory;

        @Nullable public final String directoryDigest;

        /** What each function or package declares. */
        @Nullable public final Map<String, List<String>> declared;

        /** Where those are found, in place of an index. */
        @Nullable public final String findLinks;

        public Requirements(
                String file,
                String wheels,
                String cache,
                String directory,
                String directoryDigest,
                Map<String, List<String>> declared,
                String findLinks) {
            this.file = file;
            this.wheels = wheels;
            this.cache = cache;
            this.directory = directory;
            this.directoryDigest = directoryDigest;
            this.declared = declared;
            this.findLinks = findLinks;
        }
    }

    public final String endpoint;
    public final String secret;

    /** By module, the packages that must be there. */
    public final Map<String, String> packages;

    public final List<String> path;
    @Nullable public final String version;
    @Nullable public final Requirements requirements;

    public Launch(
            String endpoint,
            String secret,
            Map<String, String> packages,
            List<String> path,
            String version,
            Requirements requirements) {
        this.endpoint = endpoint;
        this.secret = secret;
        this.packages = Collections.unmodifiableMap(new TreeMap<>(packages));
        this.path = List.copyOf(path);
        this.version = version;
        this.requirements = requirements;
    }

    public Launch connectingTo(String endpoint, String secret) {
        return new Launch(endpoint, secret, packages, path, version, requirements);
    }
}
