-- Stateful Java operators behind Python calls. Each query gives a key and a value.
SELECT k, SUM(plus_one(n)) FROM events GROUP BY k;
SELECT k, SUM(CASE WHEN n <> 0 THEN plus_one(n) END) FROM events GROUP BY k;
SELECT k, SUM(CASE WHEN s > 'b' THEN plus_one(n * 2) ELSE doubled(n) END) FROM events GROUP BY k;
SELECT k, SUM(COALESCE(odd_or_null(n), plus_one(n))) FROM events GROUP BY k;
SELECT k, COUNT(*) FROM events WHERE plus_one(n) > 1 AND odd_or_null(n + 1) IS NULL GROUP BY k;
SELECT k, COUNT(*) FROM (SELECT * FROM events WHERE n <> 3) WHERE plus_one(n) > 1 GROUP BY k;
SELECT k, SUM(p[1] + CARDINALITY(p)) FROM (SELECT k, pair_of(n) AS p FROM events) WHERE p[2] > 0 GROUP BY k;
SELECT k, SUM(plus_one(n)) + MAX(plus_one(plus_one(n))) FROM events WHERE plus_one(n) > 1 GROUP BY k;
SELECT k, SUM(dated(n, DATE '2024-01-02', TIMESTAMP '2024-01-02 03:04:05', 'abc')) FROM events GROUP BY k;
SELECT k, SUM(n + plus_one(41)) FROM events GROUP BY k;
SELECT k, SUM(width(s)) FROM events GROUP BY k;
SELECT k, SUM(later(plus_one(n))) FROM events GROUP BY k;
SELECT k, SUM(i) FROM events, LATERAL TABLE(upto(plus_one(n))) WHERE i > 0 GROUP BY k;
SELECT k, COUNT(i) FROM events LEFT JOIN LATERAL TABLE(upto(n - 1)) ON TRUE GROUP BY k;
SELECT k, SUM(i) FROM events, LATERAL TABLE(upto(3)) WHERE plus_one(i) > 1 GROUP BY k;
SELECT k, SUM(i) FROM events, (SELECT i FROM TABLE(upto(3))) GROUP BY k;
SELECT a.k, COUNT(*) FROM events a JOIN events b ON a.k = b.k AND plus_one(a.n + b.n) > 4 GROUP BY a.k;
SELECT id, SUM(m) OVER (PARTITION BY k ORDER BY t) FROM (SELECT *, IF(n > 1, doubled(n), 0) AS m FROM events);
