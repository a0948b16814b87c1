package dev.pybridge.it.support;

import java.nio.file.Path;

/**
 * A folder with small wheels: {@code tiny} 1.0 and 2.0, and {@code fussy}, which needs the first.
 */
public final class Wheels {
    public static final Path FOLDER = Project.scratch();

    static {
        wheel("tiny", "1.0", "");
        wheel("tiny", "2.0", "");
        wheel("fussy", "1.0", "Requires-Dist: tiny<2\n");
    }

    private Wheels() {}

    private static void wheel(String name, String version, String more) {
        String info = name + "-" + version + ".dist-info/";
        Project.zip(
                FOLDER.resolve(name + "-" + version + "-py3-none-any.whl"),
                name + ".py",
                "VERSION = '" + version + "'",
                info + "METADATA",
                "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n" + more,
                info + "WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                info + "RECORD",
                "");
    }
}
