package dev.pybridge.planner;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Match;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.TableFunctionScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.flink.table.planner.plan.nodes.calcite.WatermarkAssigner;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;

/** Walks and rewrites plans, subqueries included. A node that has two parents keeps both. */
final class Trees {
    private Trees() {}

    /** Each node once, after its inputs. */
    static List<RelNode> nodes(List<RelNode> roots) {
        List<RelNode> nodes = new ArrayList<>();
        Set<RelNode> seen = new HashSet<>();
        roots.forEach(root -> collect(root, seen, nodes));
        return nodes;
    }

    /** Changes each node, after its inputs. */
    static List<RelNode> rewrite(List<RelNode> roots, UnaryOperator<RelNode> change) {
        return rewrite(roots, (original, node) -> change.apply(node));
    }

    static RelNode rewrite(RelNode root, UnaryOperator<RelNode> change) {
        return rewrite(List.of(root), change).get(0);
    }

    /** The change is also told which node of the given plan it is about. */
    static List<RelNode> rewrite(
            List<RelNode> roots, BiFunction<RelNode, RelNode, RelNode> change) {
        Map<RelNode, RelNode> changed = new HashMap<>();
        RexShuttle subqueries =
                new RexShuttle() {
                    @Override
                    public RexNode visitSubQuery(RexSubQuery query) {
                        RelNode inner = changed.get(query.rel);
                        return super.visitSubQuery(
                                inner.equals(query.rel) ? query : query.clone(inner));
                    }
                };
        for (RelNode node : nodes(roots)) {
            List<RelNode> inputs = node.getInputs().stream().map(changed::get).collect(toList());
            changed.put(node, change.apply(node, withInputs(node, inputs).accept(subqueries)));
        }
        return roots.stream().map(changed::get).collect(toList());
    }

    static RelNode withInputs(RelNode node, List<RelNode> inputs) {
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    /** Those of the node itself. */
    static List<RexNode> expressions(RelNode node) {
        List<RexNode> found = new ArrayList<>();
        if (node instanceof Calc) {
            found.addAll(((Calc) node).getProgram().getExprList());
        } else if (node instanceof Match) {
            found.addAll(((Match) node).getPatternDefinitions().values());
            found.addAll(((Match) node).getMeasures().values());
        } else if (node instanceof WatermarkAssigner) {
            found.add(((WatermarkAssigner) node).watermarkExpr());
        } else if (Lateral.is(node)) {
            Lateral lateral = Lateral.of(node);
            found.add(lateral.call);
            found.addAll(lateral.conditions);
        } else if (node instanceof Project) {
            found.addAll(((Project) node).getProjects());
        } else if (node instanceof Filter) {
            found.add(((Filter) node).getCondition());
        } else if (node instanceof Join) {
            found.add(((Join) node).getCondition());
        } else if (node instanceof TableFunctionScan) {
            found.add(((TableFunctionScan) node).getCall());
        } else if (node instanceof Snapshot) {
            found.add(((Snapshot) node).getPeriod());
        }
        return found;
    }

    static Stream<RelNode> subqueries(RelNode node) {
        return expressions(node).stream()
                .flatMap(Expressions::parts)
                .filter(RexSubQuery.class::isInstance)
                .map(query -> ((RexSubQuery) query).rel);
    }

    static List<RexNode> projections(Calc calc) {
        return calc.getProgram().expandList(calc.getProgram().getProjectList());
    }

    /** The terms of its condition, in the order in which they are evaluated. */
    static List<RexNode> conditions(Calc calc) {
        RexProgram program = calc.getProgram();
        return program.getCondition() == null
                ? List.of()
                : terms(program.expandLocalRef(program.getCondition()));
    }

    static List<RexNode> terms(RexNode condition) {
        return RexUtil.flattenAnd(List.of(condition));
    }

    static List<RexNode> columns(RelNode node) {
        return List.copyOf(node.getCluster().getRexBuilder().identityProjects(node.getRowType()));
    }

    static RelNode calc(
            RelNode input, List<RexNode> projections, List<RexNode> conditions, RelDataType type) {
        RexBuilder rex = input.getCluster().getRexBuilder();
        return FlinkLogicalCalc.create(
                input,
                RexProgram.create(
                        input.getRowType(),
                        projections,
                        RexUtil.composeConjunction(rex, conditions, true),
                        type,
                        rex));
    }

    private static void collect(RelNode node, Set<RelNode> seen, List<RelNode> nodes) {
        if (seen.add(node)) {
            node.getInputs().forEach(input -> collect(input, seen, nodes));
            subqueries(node).forEach(query -> collect(query, seen, nodes));
            nodes.add(node);
        }
    }
}
