SELECT k || CAST(window_start AS STRING), total(n) FROM TABLE(HOP(TABLE events, DESCRIPTOR(t), INTERVAL '5' SECOND, INTERVAL '10' SECOND)) GROUP BY k, window_start, window_end;
-- With enough rows that some are folded into the accumulator.
SELECT k, total(n * m) + CHAR_LENGTH(CAST(COLLECT(s) AS STRING)) FROM events, UNNEST(ARRAY[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]) AS u(m) GROUP BY k;
