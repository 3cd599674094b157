"""A DAG of the SQL that Airflow's own parser gets wrong."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

TASKS = {
    "dedupe": """
        INSERT INTO latest SELECT id, amount
        FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY ts) AS rn FROM orders) t
        WHERE rn = 1""",
    "copy": "INSERT INTO copied WITH src AS (SELECT * FROM orders) SELECT id, amount FROM src",
    "join": """
        INSERT INTO regional SELECT region, sum(amount)
        FROM orders o JOIN users u ON u.id = o.user_id GROUP BY region""",
    "stage": """
        CREATE TEMPORARY TABLE work_{{ ds_nodash }} AS SELECT id, amount * 2 AS twice FROM orders;
        CREATE TABLE step_{{ ds_nodash }} AS SELECT id, twice FROM work_{{ ds_nodash }};
        INSERT INTO staged SELECT id, twice FROM step_{{ ds_nodash }};
        DROP TABLE step_{{ ds_nodash }};""",
}

with DAG("shop"):
    for name, sql in TASKS.items():
        SQLExecuteQueryOperator(task_id=name, conn_id="shop", sql=sql)
