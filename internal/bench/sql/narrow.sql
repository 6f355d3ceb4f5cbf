-- Short numeric rows, about 30 MB for each unit of scale.
SELECT setseed(0.17);
CREATE UNLOGGED TABLE public.readings AS
SELECT 1700000000 + n / 50 AS second,
       n % 50 AS sensor,
       round((20 + 5 * sin(n / 90000.0) + random())::numeric, 3) AS celsius,
       floor(random() ^ 2 * 100000)::int AS pulses
FROM generate_series(1, 1130000 * :scale) n;
