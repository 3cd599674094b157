"""The subcommands. A time includes the process's start. `shapes` has the first imports."""

from sweep.cases import Case, command
from sweep.inputs import Sizes


def cases(size: Sizes) -> list[Case]:
    rules = 2 * size.source_tables
    return [
        command("schema"),
        command("completions bash"),
        command("lineage $folder/jobs", things=size.jobs),
        command("lineage $folder/script.sql --format json", things=size.statements),
        command("impact $folder/change.sql", status=1),
        command("record $folder/jobs", note="unchanged", things=size.jobs),
        command("import dbt $folder/dbt", note="unchanged", things=size.models),
        command("import terms $folder/terms.csv", note="nearly unchanged", things=size.terms),
        command(
            "import dictionary $folder/dictionary.csv", note="nearly unchanged", things=size.tables
        ),
        command("apply $folder/rules.yaml", note="nearly unchanged", things=rules),
        command("export terms"),
        command("export dictionary --database $database"),
        command("export dictionary"),
        command("history $table"),
        command("revert $new_edit_id"),
        command("crawl shop", note="unchanged", things=size.source_tables),
        command("check --table $checked_table", status=1),
        command("check", status=1, things=rules),
        command("sync status"),
        command("sync search"),
        command("sync graph"),
        command("verify", once=True, things=size.tables),
        command("backup $folder/backup.gz", once=True, things=size.tables),
        command(
            "restore $folder/backup.gz --data=$folder/restored $empty_database",
            once=True,
            things=size.tables,
        ),
        command("key create $fresh"),
        command("key list"),
        command("key revoke $fresh", given="key create $fresh"),
    ]
