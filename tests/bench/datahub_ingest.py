"""Runs the recipe on standard input as `datahub ingest` would, less its check for upgrades."""

import json
import sys

from datahub.ingestion.run.pipeline import Pipeline

pipeline = Pipeline.create(json.load(sys.stdin), no_progress=True, report_to=None)
pipeline.run()
pipeline.raise_from_status()
