WITH monthly AS (
  SELECT region, substr(order_date, 1, 7) AS month, sum(revenue) AS revenue, sum(order_count) AS orders
  FROM dws.daily_sales
  GROUP BY 1, 2
)
INSERT INTO ads.region_revenue
SELECT region, month, revenue, round(revenue / orders, 2) FROM monthly;
