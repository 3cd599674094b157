with buyers as (select * from {{ source('raw', 'users') }})
select o.id, amount, region
from {{ ref('paid') }} o join buyers b on b.id = o.user_id
