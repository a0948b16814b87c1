-- Adds two fields of JSON messages with pandas. With a broker on localhost:9092, run:
-- bin/pybridge run examples/kafka/add.sql --jar flink-sql-connector-kafka-5.0.0-2.2.jar

CREATE TEMPORARY FUNCTION add_columns(a BIGINT, b BIGINT) RETURNS BIGINT
HANDLER 'add_columns' WITH ('func_type' = 'pandas')
AS $$
def add_columns(a, b):
    return a + b
$$ LANGUAGE PYTHON;

CREATE TEMPORARY TABLE pairs (a BIGINT, b BIGINT) WITH (
  'connector' = 'kafka',
  'topic' = 'pairs',
  'properties.bootstrap.servers' = 'localhost:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TEMPORARY TABLE sums (a BIGINT, total BIGINT) WITH ('connector' = 'print');

INSERT INTO sums SELECT a, add_columns(a, b) FROM pairs;
