sources:
  - name: raw
    schema: public
    tables:
      - name: users
      - name: orders
        config:
          event_time: ts
models:
  - name: sales
    columns:
      - name: region
        data_tests: [not_null]
      - name: id
        data_tests: [unique]
  # dbt skips this model and its tests, as the test above fails.
  - name: totals
    columns:
      - name: region
        data_tests: [not_null]
