-- One row for each item that was ordered. Run it with: bin/pybridge run examples/orders/order_items.sql

CREATE TEMPORARY FUNCTION order_items(items STRING)
RETURNS TABLE (sku STRING, quantity INT, total DECIMAL(10, 2))
HANDLER 'order_items'
AS $$
import json
from decimal import Decimal

def order_items(items):
    for item in json.loads(items or "[]", parse_float=Decimal):
        quantity = int(item.get("quantity", 1))
        if quantity > 0:
            yield item["sku"].strip().upper(), quantity, quantity * Decimal(item["price"])
$$
LANGUAGE PYTHON;

CREATE TEMPORARY TABLE orders (order_id BIGINT, placed_at TIMESTAMP(0), city STRING, items STRING)
WITH ('connector' = 'filesystem', 'path' = 'orders.jsonl', 'format' = 'json');

SELECT order_id, city, sku, quantity, total
FROM orders, LATERAL TABLE(order_items(items));
