-- For each column of a user's type, what that is made of, through any domains and arrays.
WITH RECURSIVE layer (oid, name, type, is_array) AS (
    SELECT a.attrelid, a.attname, a.atttypid, false
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE t.typnamespace <> 'pg_catalog'::regnamespace AND a.attnum > 0 AND NOT a.attisdropped
    UNION ALL
    SELECT l.oid, l.name, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,
        l.is_array OR t.typtype <> 'd'
    FROM layer l JOIN pg_type t ON t.oid = l.type
    WHERE t.typtype = 'd' OR t.typcategory = 'A'
)
SELECT l.oid, l.name,
    CASE t.typtype WHEN 'b' THEN '' WHEN 'c' THEN 'record ' WHEN 'e' THEN 'enum ' ELSE 'range ' END
        || format_type(t.oid, NULL) || CASE WHEN l.is_array THEN '[]' ELSE '' END AS type
FROM layer l JOIN pg_type t ON t.oid = l.type
WHERE t.typtype <> 'd' AND t.typcategory <> 'A'
