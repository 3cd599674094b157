-- Tables, views and partitions. Sizes come from relpages, because the size functions wait for locks.
WITH index_pages AS (
    SELECT i.indrelid, sum(c.relpages) AS pages
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    GROUP BY 1
)
SELECT c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind, d.description AS comment,
    has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') AS readable,
    CASE WHEN c.relispartition THEN
        (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid)
    END AS parent,
    pg_get_expr(c.relpartbound, 0) AS bound,
    CASE WHEN analyzed THEN c.reltuples::bigint END AS row_count,
    CASE WHEN analyzed AND c.relkind IN ('r', 'm') THEN
        (c.relpages::bigint + coalesce(toast.relpages, 0) + coalesce(i.pages, 0))
            * current_setting('block_size')::bigint
    END AS size_bytes,
    coalesce(space.spcname, server.srvname) AS location,
    coalesce(am.amname, wrapper.fdwname) AS format,
    -- Postgres 16 added these two fields.
    CASE WHEN current_setting('server_version_num')::int >= 160000 THEN
        (SELECT (extract(epoch FROM greatest(
            (to_jsonb(s) ->> 'last_seq_scan')::timestamptz,
            (to_jsonb(s) ->> 'last_idx_scan')::timestamptz)) * 1e6)::bigint
         FROM pg_stat_all_tables s WHERE s.relid = c.oid)
    END AS accessed_at,
    pg_get_userbyid(c.relowner) AS owner,
    array_to_string(c.reloptions, ', ') AS options,
    CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END AS partitioned_by,
    CASE WHEN c.relpersistence = 'u' THEN 'true' END AS unlogged,
    CASE WHEN c.relrowsecurity THEN 'true' END AS row_security,
    CASE WHEN NOT c.relispopulated THEN 'false' END AS populated
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
-- Before Postgres 14, "never analyzed" was 0 and not -1.
CROSS JOIN LATERAL (
    SELECT c.reltuples > 0
        OR c.reltuples = 0 AND current_setting('server_version_num')::int >= 140000 AS analyzed
) AS state
LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (c.oid, 'pg_class'::regclass, 0)
LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
LEFT JOIN index_pages i ON i.indrelid = c.oid
LEFT JOIN pg_tablespace space ON space.oid = c.reltablespace
LEFT JOIN pg_am am ON am.oid = c.relam
LEFT JOIN pg_foreign_table f ON f.ftrelid = c.oid
LEFT JOIN pg_foreign_server server ON server.oid = f.ftserver
LEFT JOIN pg_foreign_data_wrapper wrapper ON wrapper.oid = server.srvfdw
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
    AND n.nspname NOT LIKE 'pg\_%' AND n.nspname <> 'information_schema'
ORDER BY c.relname
