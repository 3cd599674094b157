"""Reports a run through OpenLineage's Python client, which the environment configures."""

from datetime import UTC, datetime

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import (
    InputDataset,
    Job,
    OutputDataset,
    Run,
    RunEvent,
    RunState,
)
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.uuid import generate_new_uuid

SHOP = "postgres://shop.example:5432"

amount = lineage.InputField(
    namespace=SHOP,
    name="shop.public.orders",
    field="amount",
    transformations=[lineage.Transformation(type="DIRECT", description="sum(amount)")],
)
facet = lineage.ColumnLineageDatasetFacet(fields={"total": lineage.Fields(inputFields=[amount])})
inputs = [InputDataset(SHOP, "shop.public.orders")]
outputs = [OutputDataset(SHOP, "shop.public.revenue", facets={"columnLineage": facet})]

client, run = OpenLineageClient(), Run(str(generate_new_uuid()))
for state in (RunState.START, RunState.COMPLETE):
    client.emit(
        RunEvent(
            eventType=state,
            eventTime=datetime.now(UTC).isoformat(),
            run=run,
            job=Job("scripts", "sum_up"),
            inputs=inputs if state == RunState.START else [],
            outputs=outputs if state == RunState.COMPLETE else [],
        )
    )
client.close()
