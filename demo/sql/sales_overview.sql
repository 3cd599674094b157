SELECT region, month, round(revenue) AS revenue, average_order FROM ads.region_revenue;
