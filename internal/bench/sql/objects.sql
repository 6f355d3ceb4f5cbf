-- 2,000 large objects of up to 4 KB for each unit of scale.
SELECT lo_from_bytea(1000000 + n, (SELECT string_agg(md5(n || ' ' || i), E'\n') FROM generate_series(0, n % 120) i)::bytea)
FROM generate_series(1, 2000 * :scale) n;
