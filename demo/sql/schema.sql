CREATE TABLE ods.customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT,
  phone TEXT,
  region TEXT NOT NULL
);
CREATE TABLE ods.products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  category TEXT NOT NULL
);
CREATE TABLE ods.orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER REFERENCES customers (id),
  product_id INTEGER NOT NULL REFERENCES products (id),
  quantity INTEGER NOT NULL,
  price DECIMAL(10, 2) NOT NULL,
  discount DECIMAL(10, 2) NOT NULL DEFAULT 0,
  status TEXT NOT NULL,
  ordered_at TIMESTAMP NOT NULL
);
CREATE TABLE dwd.user_orders (
  order_id INTEGER PRIMARY KEY,
  customer_id INTEGER,
  customer_email TEXT,
  region TEXT,
  category TEXT,
  amount DECIMAL(12, 2),
  order_date DATE
);
CREATE TABLE dws.daily_sales (
  order_date DATE,
  region TEXT,
  category TEXT,
  order_count INTEGER,
  revenue DECIMAL(14, 2)
);
CREATE TABLE dws.customer_value (
  customer_id INTEGER,
  customer_email TEXT,
  lifetime_value DECIMAL(14, 2),
  last_order_date DATE
);
CREATE TABLE ads.region_revenue (
  region TEXT,
  month TEXT,
  revenue DECIMAL(14, 2),
  average_order DECIMAL(10, 2)
);
CREATE VIEW ads.best_regions AS
SELECT region, sum(revenue) AS revenue FROM region_revenue GROUP BY region ORDER BY revenue DESC LIMIT 3;

WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
INSERT INTO ods.customers
SELECT i, 'Customer ' || i, 'customer' || i || '@example.com', printf('+1 555 01%02d', i % 100),
       '["North", "South", "East", "West"]' ->> (i % 4)
FROM n;

WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
INSERT INTO ods.products
SELECT i, 'Product ' || i, '["Books", "Garden", "Kitchen"]' ->> (i % 3) FROM n;

WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
INSERT INTO ods.orders
SELECT i, i * 37 % 200 + 1, i * 11 % 30 + 1, i % 4 + 1, i * 53 % 90 + 9.5, iif(i % 10 = 0, 5, 0),
       iif(i % 17 = 0, 'cancelled', 'paid'), datetime('now', -i || ' hours')
FROM n;

-- The planted fault: three orders have lost their customer.
UPDATE ods.orders SET customer_id = NULL WHERE id IN (7, 8, 9);
