-- Rows of about 12 KB, prose and bytea that hardly packs: 30 MB for each unit of scale.
SELECT setseed(0.29);
CREATE UNLOGGED TABLE public.documents AS
WITH vocabulary AS MATERIALIZED (
  SELECT array_agg(translate(left(md5(w::text), 2 + w % 8), '0123456789', 'etoinshrlu')::name ORDER BY w) AS words
  FROM generate_series(1, 2000) w
)
SELECT n AS id,
       'document ' || n AS title,
       (SELECT string_agg(words[1 + floor(random() ^ 3 * 2000)::int] || CASE WHEN i % 60 = 0 THEN E'.\n' ELSE ' ' END, '')
        FROM generate_series(1, 200 + n * 37 % 2000) i) AS body,
       (SELECT string_agg(sha512((n || ' ' || i)::bytea), '') FROM generate_series(1, 1 + n * 13 % 64) i) AS attachment
FROM vocabulary, generate_series(1, 2500 * :scale) n;
