-- Run it with: bin/pybridge run examples/text/text.sql --functions examples/text

SET 'pipeline.global-job-parameters' = 'chunk.length:40';

SELECT number, token
FROM (VALUES 'Rivers carry silt. Deltas grow from it. Do tides help? Not much!') AS notes(note),
  LATERAL TABLE(chunks(note)),
  LATERAL TABLE(tokens(chunk));
