INSERT INTO dwd.user_orders
SELECT o.id, o.customer_id, lower(c.email), c.region, p.category,
       o.price * o.quantity - o.discount, date(o.ordered_at)
FROM ods.orders o
LEFT JOIN ods.customers c ON c.id = o.customer_id
JOIN ods.products p ON p.id = o.product_id
WHERE o.status = 'paid';
