package dev.pybridge.environment;

import java.io.Serializable;

/**
 * A zipped package that travels inside its functions, where it cannot rely on {@code python.files}.
 */
public final class EmbeddedPackage implements Serializable {
    private static final long serialVersionUID = 1L;

    public final String name;
    public final byte[] zip;

    public EmbeddedPackage(String name, byte[] zip) {
        this.name = name;
        this.zip = zip;
    }
}
