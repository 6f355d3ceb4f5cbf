-- 200 tables of 100 to 500 rows for each unit of scale.
SELECT format($$CREATE UNLOGGED TABLE public.t%s AS
                SELECT i AS id, md5(i || ' %1$s') AS token, date '2024-01-01' + i AS day
                FROM generate_series(1, %s) i$$,
              lpad(n::text, 6, '0'), 100 + n * 7 % 400)
FROM generate_series(1, 200 * :scale) n \gexec
