-- Up to 50 requests at once, with the results in input order.
-- Start the server:  python3 examples/lookup/stock_server.py
-- Then run:          bin/pybridge run examples/lookup/lookup.sql

SET 'python.requirements' = 'requirements.txt';

CREATE TEMPORARY FUNCTION stock_of(sku STRING)
RETURNS TABLE (warehouse STRING, units INT)
HANDLER 'StockOf'
WITH ('capacity' = '50', 'timeout' = '5')
AS $$
from urllib.parse import quote

import aiohttp

class StockOf:
    async def open(self, context):
        self.session = aiohttp.ClientSession(context.get_job_parameter("stock.url", "http://127.0.0.1:8765"))

    async def eval(self, sku):
        async with self.session.get("/" + quote(sku, safe=""), raise_for_status=True) as response:
            stock = await response.json(content_type=None)
        for warehouse, units in stock.items():
            yield warehouse, units

    async def close(self):
        await self.session.close()
$$
LANGUAGE PYTHON;

SELECT sku, warehouse, units
FROM (VALUES 'MUG-350', 'SPOON', 'KETTLE-1L') AS items(sku)
LEFT JOIN LATERAL TABLE(stock_of(sku)) ON TRUE;
