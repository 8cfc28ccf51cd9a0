"""Small simulated projects for the report's tests."""

import csv
import io
import random
from xml.sax.saxutils import quoteattr

from msgspec.structs import replace

from labelquorum.pipeline.analysis import Source
from labelquorum.report.build import build_report
from labelquorum.report.tables import TABLES, write_csv
from tests.support.pipeline import analysis_of

LABELS = ("Cat", "Dog", "Bird")
REMARK = '<TextArea name="comment" toName="text"/>'


def config(labels=LABELS, name="pet", more=""):
    choices = "".join(f"<Choice value={quoteattr(label)}/>" for label in labels)
    control = f'<Choices name={quoteattr(name)} toName="text">{choices}</Choices>'
    return f'<View><Text name="text" value="$text"/>{control}{more}</View>'


def vote(author, label, name="pet", region=None, **more):
    result = {"id": region, "from_name": name, "to_name": "text", "type": "choices", "value": {"choices": [label]}}
    return {"completed_by": author, "result": [result], **more}


def with_remarks(tasks, text):
    """The first annotator of each task also leaves a remark, for REMARK."""
    for one in tasks:
        remark = {"from_name": "comment", "to_name": "text", "type": "textarea", "value": {"text": [text]}}
        one["annotations"][0]["result"].append(remark)
    return tasks


def review(author, label, **more):
    return vote(author, label, region="labelquorum-0", **more)


def task(number, *annotations, text=None, **more):
    return {"id": number, "data": {"text": text or f"Text {number}"}, "annotations": list(annotations), **more}


def voted(*rows):
    """One task for each string of labels; the first label is ann's, the second bob's, and so on."""
    return [
        task(number, *map(vote, ("ann", "bob", "cy", "dee", "eve"), row.split())) for number, row in enumerate(rows, 1)
    ]


def team(count=150, slips=0.05, habit=True):
    """Four annotators on every task. With `habit`, dee calls every Dog a Cat."""
    rng = random.Random(0)
    rows = []
    for _ in range(count):
        truth = rng.choice(LABELS)
        said = [rng.choice(LABELS) if rng.random() < slips else truth for _ in range(4)]
        rows.append(" ".join([*said[:3], "Cat" if habit and truth == "Dog" else said[3]]))
    return voted(*rows)


def report_of(tasks, xml=None, **settings):
    return build_report(analysis_of(xml or config(), tasks, **settings))


def connected(analysis, url="http://127.0.0.1:8080", title="test"):
    return replace(analysis, source=Source(title=title, label_studio_url=url, project=7))


def table(analysis, name):
    file = io.BytesIO()
    write_csv(TABLES[name](analysis, build_report(analysis)), file)
    return list(csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig"), newline=""), restkey="extra"))
