select region, sum(amount) as total from {{ ref('sales') }} group by region
