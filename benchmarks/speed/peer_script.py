"""What a team would write without labelquorum: Dawid-Skene and alpha for the export named on the command line."""

import json
import sys
from pathlib import Path

import krippendorff
import pandas as pd
from crowdkit.aggregation import DawidSkene

export = Path(sys.argv[1])
votes = pd.DataFrame(
    [
        (task["id"], annotation["completed_by"], annotation["result"][0]["value"]["choices"][0])
        for task in json.loads(export.read_bytes())
        for annotation in task["annotations"]
    ],
    columns=["task", "worker", "label"],
)
DawidSkene().fit_predict(votes).to_json(export.with_name("peer.json"))
counts = votes.groupby(["task", "label"]).size().unstack(fill_value=0).to_numpy()
print(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))
