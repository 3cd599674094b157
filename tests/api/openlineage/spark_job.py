"""A Spark application that joins two tables into a third. Its settings come from spark-submit."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("nightly").getOrCreate()
spark.sql("CREATE TABLE orders (id INT, customer_id INT, amount DOUBLE) USING parquet")
spark.sql("CREATE TABLE customers (id INT, region STRING) USING parquet")
spark.sql("CREATE TABLE revenue (region STRING, total DOUBLE) USING parquet")
spark.sql(
    """INSERT INTO revenue
    SELECT c.region, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id
    WHERE o.id > 0 GROUP BY c.region"""
)
spark.stop()
