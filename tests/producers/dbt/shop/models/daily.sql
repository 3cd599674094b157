{{ config(
  materialized='incremental', incremental_strategy='microbatch', unique_key='day',
  event_time='day', batch_size='day', begin=(modules.datetime.date.today() - modules.datetime.timedelta(2)).isoformat()
) }}
select date_trunc('day', ts) as day, sum(amount) as total
from {{ source('raw', 'orders') }}
group by 1
