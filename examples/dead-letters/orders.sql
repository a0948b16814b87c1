-- Parses dirty order events into a table of items and a table of dead letters, with one call per event.
-- Run it with: bin/pybridge run examples/dead-letters/orders.sql

CREATE TEMPORARY FUNCTION parse(event STRING)
RETURNS TABLE (order_id BIGINT NOT NULL, sku VARCHAR(20) NOT NULL, quantity INT, price DECIMAL(8, 2))
HANDLER 'parse'
WITH ('on_error' = 'column')
AS $$
import json
from decimal import Decimal

def parse(event):
    order = json.loads(event, parse_float=Decimal)
    for item in order["items"]:
        yield order["id"], item["sku"], item["quantity"], item["price"]
$$
LANGUAGE PYTHON;

CREATE TEMPORARY TABLE events (event STRING)
WITH ('connector' = 'filesystem', 'path' = 'events.txt', 'format' = 'raw');

CREATE TEMPORARY TABLE items (order_id BIGINT, sku STRING, quantity INT, price DECIMAL(8, 2))
WITH ('connector' = 'print', 'print-identifier' = 'item');

CREATE TEMPORARY TABLE dead_letters (event STRING, error STRING)
WITH ('connector' = 'print', 'print-identifier' = 'dead letter');

CREATE TEMPORARY VIEW parsed AS SELECT * FROM events, LATERAL TABLE(parse(event));

-- An event's rows are all or nothing, so a dead letter can be mended and sent again.
EXECUTE STATEMENT SET BEGIN
  INSERT INTO items SELECT order_id, sku, quantity, price FROM parsed WHERE error IS NULL;
  INSERT INTO dead_letters SELECT event, error FROM parsed WHERE error IS NOT NULL;
END;
