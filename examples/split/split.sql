-- A function from a package. Run it with: bin/pybridge run examples/split/split.sql

SET 'python.files' = '.';
CREATE TEMPORARY FUNCTION my_split AS 'udx.udtfs.my_split' LANGUAGE PYTHON;

SELECT name, place
FROM (VALUES 'Ada|London', 'Grace|New York') AS src(line), LATERAL TABLE(my_split(line));
