package dev.pybridge.environment;

import dev.pybridge.common.PythonException;
import dev.pybridge.protocol.Call;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One library that a function needs, as PEP 508 writes it. It is never an option of pip's. */
public final class Requirement {
    private static final Pattern FORM =
            Pattern.compile(
                    "(?<name>[A-Za-z0-9][\\w.-]*+) *+(\\[[\\w., -]*+])? *+"
                            + "(@ *+\\w[\\w+]*+:\\S++|\\(? *+(?<versions>(?:[<>]|[=!~]=)[\\w<>=!~.*+, ]*+)\\)?)? *+(?<marker>;[ -~]++)?");

    /** A clause with a plain release number. Others are left to pip. */
    private static final Pattern CLAUSE =
            Pattern.compile("(==|~=|[<>]=?)(\\d{1,9}(?:\\.\\d{1,9}){0,9})(\\.\\*)?");

    public final String text;

    /** In the spelling by which an index compares names. */
    final String name;

    private final List<Bound> lower = new ArrayList<>();
    private final List<Bound> upper = new ArrayList<>();

    /** Throws IllegalArgumentException for anything else than a requirement. */
    public Requirement(String entry) {
        text = entry.replace('\t', ' ').strip();
        Matcher form = FORM.matcher(text);
        if (!form.matches() || Archives.isArchive(form.group("name"))) {
            throw new IllegalArgumentException(
                    "'"
                            + text
                            + "' is not a requirement, such as 'requests==2.32.3' or 'name @ URL'. Paths and options of pip are not taken.");
        }
        name = form.group("name").toLowerCase(Locale.ROOT).replaceAll("[_.-]+", "-");
        if (form.group("versions") != null && form.group("marker") == null) {
            Arrays.stream(form.group("versions").replace(" ", "").split(",", -1))
                    .map(CLAUSE::matcher)
                    .filter(Matcher::matches)
                    .forEach(this::addBounds);
        }
    }

    /**
     * Refuses calls that would share a worker, but plainly cannot share a library. What takes an
     * index to see, pip finds when the worker starts.
     */
    public static void requireCompatible(List<Call> calls) {
        List<Map.Entry<String, Requirement>> seen = new ArrayList<>();
        for (Call call : calls) {
            for (String text :
                    Objects.requireNonNullElse(call.source.requirements, List.<String>of())) {
                Requirement own = new Requirement(text);
                for (Map.Entry<String, Requirement> other : seen) {
                    if (own.excludes(other.getValue())) {
                        throw new PythonException(
                                "'"
                                        + other.getKey()
                                        + "' needs "
                                        + other.getValue().text
                                        + " and '"
                                        + call.name
                                        + "' needs "
                                        + text
                                        + ", but this query runs both in one Python process. Give them a version in common, or call them in separate queries.");
                    }
                }
                seen.add(Map.entry(call.name, own));
            }
        }
    }

    public boolean excludes(Requirement other) {
        return name.equals(other.name) && (isAbove(other) || other.isAbove(this));
    }

    private boolean isAbove(Requirement other) {
        return lower.stream().anyMatch(least -> other.upper.stream().anyMatch(least::isAbove));
    }

    private void addBounds(Matcher clause) {
        String operator = clause.group(1);
        int[] release =
                Arrays.stream(clause.group(2).split("\\.", -1))
                        .mapToInt(Integer::parseInt)
                        .toArray();
        if (!operator.startsWith("<")) {
            lower.add(new Bound(release, operator.endsWith("=")));
        }
        int prefix =
                clause.group(3) != null
                        ? release.length
                        : operator.equals("~=") ? release.length - 1 : 0;
        if (prefix > 0) {
            int[] next = Arrays.copyOf(release, prefix);
            next[prefix - 1]++;
            upper.add(new Bound(next, false));
        } else if (!operator.startsWith(">")) {
            upper.add(new Bound(release, operator.endsWith("=")));
        }
    }

    private static final class Bound {
        final int[] release;
        final boolean inclusive;

        Bound(int[] release, boolean inclusive) {
            // Missing parts count as zero.
            this.release = Arrays.copyOf(release, 10);
            this.inclusive = inclusive;
        }

        boolean isAbove(Bound most) {
            int order = Arrays.compare(release, most.release);
            return order > 0 || (order == 0 && !(inclusive && most.inclusive));
        }
    }
}
