CREATE TABLE orders (id INT, user_id INT, amount INT) WITH (
  'connector' = 'jdbc', 'url' = '${URL}', 'table-name' = 'public.orders',
  'username' = '${PGUSER}', 'password' = '${PGPASSWORD}'
);
CREATE TABLE staged (id INT, doubled INT) WITH (
  'connector' = 'jdbc', 'url' = '${URL}', 'table-name' = 'public.staged',
  'username' = '${PGUSER}', 'password' = '${PGPASSWORD}'
);
SET 'pipeline.name' = 'double_orders';
INSERT INTO staged SELECT id, amount * 2 FROM orders WHERE user_id > 0;
