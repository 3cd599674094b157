INSERT INTO dws.daily_sales
SELECT order_date, region, category, count(order_id), sum(amount)
FROM dwd.user_orders
GROUP BY order_date, region, category;

INSERT INTO dws.customer_value
SELECT customer_id, max(customer_email), sum(amount), max(order_date)
FROM dwd.user_orders
WHERE customer_id IS NOT NULL
GROUP BY customer_id;
