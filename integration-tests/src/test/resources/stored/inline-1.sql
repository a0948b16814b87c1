CREATE FUNCTION letters(word STRING) RETURNS TABLE (letter STRING, `version` STRING NOT NULL)
HANDLER 'letters' PACKAGES ('tiny==1.0') WITH ('capacity' = '3') NOT DETERMINISTIC COMMENT 'It''s stored'
AS $$
import pybridge, tiny

@pybridge.udtf(result_types=["STRING", "STRING"], timeout=30.5)
async def letters(word):
	for letter in word:
		yield letter + "é", tiny.VERSION
$$ LANGUAGE PYTHON
