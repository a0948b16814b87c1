"""A module that lies beside the program, and is not shipped."""

from pyflink.table.udf import udf


def triple(n):
    return 3 * n


negate = udf(lambda n: -n, result_type="BIGINT")
