tags:
  - name: PII
    classification: Sensitivity
    mask: WHOLE
    propagates: true

terms:
  - name: Revenue
    definition: Money in, after refunds
    synonyms: [GMV, 销售额]
    owner: finance

rules:
  - name: Has an id
    table: raw
    column: id
    severity: CRITICAL
    schedule: "0 6 * * *"
    check:
      notNull:
  - name: Sane amount
    table: raw
    source: shop
    column: amount
    rowFilter: id > 0
    check:
      range: { min: 0, max: 10.000000000000000001 }
  - name: Known amount
    table: clean
    column: amount
    check:
      enum:
        values: [10, 20.50]
  - name: Comes from raw
    table: clean
    column: id
    check:
      foreignKey:
        referencedTable: raw
        referencedColumns: [id]
  - name: Adds up
    table: report
    column: amount
    check:
      compare: { measure: SUM, otherTable: clean, maxDifferenceRatio: 0.01 }
  - name: No refunds
    table: report
    check:
      customSql:
        mode: FAILING_ROWS
        sql: |
          SELECT * FROM report
          WHERE amount < 0
