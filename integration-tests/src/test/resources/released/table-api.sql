-- The kinds that only the Table API has, as views that SavedJobs makes.
SELECT k || CAST(place AS STRING), best FROM top_two_by_key;
SELECT k || v, v FROM count_windows;
