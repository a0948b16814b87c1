/** The build gives this file a class, beside which {@code ShadowedClasses} can define others. */
package org.apache.flink.table.runtime.operators.python.aggregate;
