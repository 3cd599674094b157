"""What a release is asked about its catalog. Nothing here depends on the time of asking."""

ASSET = """id kind qualifiedName aliases status description createdAt updatedAt properties
    descriptions { text } source { name } owners { name } tags { name } terms { name }"""
COLUMNS = f"""columns {{ nodes {{ {ASSET} position dataType isNullable defaultValue isPrimaryKey
    tagFlows {{ tag {{ name }} inheritedFrom {{ qualifiedName }} isStopped }} }} }}"""
SCRIPT = "sql { text dialect changedAt diagnostics { kind message line column } }"

QUESTIONS = [
    f"""{{ assets(first: 500, filter: {{ source: "shop", statuses: [ACTIVE, INFERRED, DELETED] }}) {{
        nodes {{ {ASSET} ... on Table {{ {COLUMNS} {SCRIPT} tableType rowCount
            foreignKeys {{ columns referencedTableName referencedColumns }}
            schemaVersions {{ nodes {{ version createdAt columns {{ columnId name dataType isNullable }}
                changes {{ kind column before after }} }} }} }} }} }} }}""",
    f"""{{ assets(kinds: [JOB, FILE, DASHBOARD, API], first: 500) {{ nodes {{ {ASSET}
        ... on Job {{ {SCRIPT} runs {{ nodes {{ runId state startedAt endedAt parentRunId
            error {{ message stackTrace }} }} }} }}
        ... on File {{ location format {COLUMNS} }}
        ... on Dashboard {{ url {SCRIPT} }}
        ... on Api {{ path method version lifecycle }} }} }} }}""",
    f"""{{ declared: table(name: "erp.dbo.users") {{ {ASSET} {COLUMNS} storage {{ location format }} }}
        built: table(name: "mart.revenue") {{ {ASSET} {COLUMNS} }} }}""",
    """{ assets(kinds: [JOB, DASHBOARD, API], first: 500) { nodes { name
        lineage(upstream: 9, downstream: 9) { edges { edgeId from to since } } } }
        column(name: "customers.email") { impact { nodes { asset { qualifiedName } } } } }""",
    """{ tags { nodes { id name color description mask propagates classification { name isExclusive } } }
        terms { nodes { id name definition category synonyms status owner { name } } }
        owners { nodes { id name kind displayName email } } }""",
    """{ qualityRules { nodes { id name description type check severity rowFilter schedule isEnabled
        column { name } latestResult { outcome actualValue expectedValue checkedAt } } } }""",
    """{ alerts(filter: { kinds: [CHECK_FAILED] }) { nodes { id state severity title openedAt acknowledgedBy } }
        notificationChannels { nodes { id name kind target filter wantsAlerts wantsDigest } } }""",
    """{ sources { nodes { id name kind url description include exclude schedule crawledAt } }
        pipelines { nodes { id name description mode namespace maxLagSeconds
            source { engine url } target { engine url } tables { fromName toName
                columns { name rename cast drop mask } rowFilter { column is values } } } } }""",
    """{ apiKeys { nodes { id name role createdAt revokedAt } } tenants { name }
        auditTrail(first: 500, filter: { actor: "key:root", actions: [PUT_ASSET, DESCRIBE, ATTACH, CREATE_RULE] }) {
            nodes { id action at subjects { subjectId name } } } }""",
    """{ search(query: "customers", fresh: true, filter: { kinds: [TABLE] }) { nodes { name } } }""",
]
