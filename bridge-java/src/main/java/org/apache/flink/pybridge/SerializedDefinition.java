package org.apache.flink.pybridge;

import dev.pybridge.operator.OperatorDefinition;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.util.InstantiationUtil;

/**
 * An operator in the job graph.
 *
 * <p>A job's jar may hold another version of PyBridge than the one in lib/ that planned it. Flink
 * loads a class under {@code org.apache.flink} from lib/ first, so this one can have the rest read
 * from there too.
 */
public final class SerializedDefinition implements Serializable {
    private static final long serialVersionUID = 1L;

    private final byte[] bytes;

    public SerializedDefinition(OperatorDefinition definition) throws IOException {
        bytes = InstantiationUtil.serializeObject(definition);
    }

    private Object readResolve() throws IOException, ClassNotFoundException {
        ClassLoader job = Thread.currentThread().getContextClassLoader();
        ClassLoader oursFirst =
                new ClassLoader(SerializedDefinition.class.getClassLoader()) {
                    @Override
                    protected Class<?> findClass(String name) throws ClassNotFoundException {
                        return Class.forName(name, false, job);
                    }
                };
        return InstantiationUtil.<OperatorDefinition>deserializeObject(bytes, oursFirst).create();
    }
}
