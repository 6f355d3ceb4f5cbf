-- 6,000 TOC entries for each unit of scale. A table makes six: itself, its data,
-- its key, an index, a comment and a grant.
SELECT format($$CREATE UNLOGGED TABLE public.t%s (id integer PRIMARY KEY, owner_id integer NOT NULL, amount bigint, created_at timestamptz);
                CREATE INDEX ON public.t%1$s (owner_id);
                COMMENT ON TABLE public.t%1$s IS 'Table number %1$s';
                GRANT SELECT ON public.t%1$s TO PUBLIC$$, n)
FROM generate_series(1, 1000 * :scale) n \gexec
