-- The changelog's step for a job that is to keep its state.
SELECT k || CAST(window_start AS STRING), total(n) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(t), INTERVAL '10' SECOND)) GROUP BY k, window_start, window_end + INTERVAL '0' SECOND;
