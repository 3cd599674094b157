-- The functions, procedures and triggers that are written in SQL or PL/pgSQL, and are no extension's.
-- A trigger's function means nothing without its table, so it is listed with each trigger.
WITH routine AS (
    SELECT p.oid, n.nspname AS schema, p.proname AS name, p.proargtypes,
        p.prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) AS is_for_triggers,
        -- Only a search path of one schema says where each bare name is.
        (SELECT substring(setting FROM '^search_path=([a-z_][a-z0-9_]*)(?:, pg_temp)?$')
         FROM unnest(p.proconfig) AS setting WHERE setting LIKE 'search\_path=%') AS only_schema
    FROM pg_proc p
    JOIN pg_namespace n ON n.oid = p.pronamespace
    JOIN pg_language l ON l.oid = p.prolang
    WHERE p.prokind IN ('f', 'p') AND l.lanname IN ('sql', 'plpgsql')
        AND n.nspname NOT LIKE 'pg\_%' AND n.nspname <> 'information_schema'
        AND NOT EXISTS (
            SELECT FROM pg_depend d
            WHERE (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
        )
)
SELECT schema, name, NULL AS trigger, oidvectortypes(proargtypes) AS arguments, only_schema,
    pg_get_functiondef(oid) AS sql, obj_description(oid, 'pg_proc') AS comment
FROM routine WHERE NOT is_for_triggers
UNION ALL
SELECT n.nspname, c.relname, t.tgname, NULL, r.only_schema,
    rtrim(pg_get_functiondef(r.oid), E'\n') || E';\n' || pg_get_triggerdef(t.oid),
    obj_description(t.oid, 'pg_trigger')
FROM pg_trigger t
JOIN routine r ON r.oid = t.tgfoid
JOIN pg_class c ON c.oid = t.tgrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE NOT t.tgisinternal AND t.tgenabled <> 'D' AND NOT c.relispartition
    AND n.nspname NOT LIKE 'pg\_%'
