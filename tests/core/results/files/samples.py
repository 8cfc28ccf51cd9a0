"""Small simulated files in the shapes that Label Studio exports."""

import csv
import io
import json

from labelquorum.api import analyze_files
from labelquorum.results.config import parse_config
from labelquorum.results.files.read import read_files

CONFIG = """<View><Image name="image" value="$image"/>
<Choices name="pet" toName="image"><Choice value="Cat"/><Choice value="Dog"/><Choice value="Émeu"/></Choices></View>"""
VOTES = [("Cat", "Cat", "Dog"), ("Dog", "Dog", "Dog"), ("Émeu", "Cat", "Émeu"), ("Cat", "Cat", "Cat")]
WINNERS = {1: "Cat", 2: "Dog", 3: "Émeu", 4: "Cat"}


def result(kind, value, name="pet", to_name="image", **more):
    return {"from_name": name, "to_name": to_name, "type": kind, "value": value, **more}


def choice(*labels):
    return result("choices", {"choices": list(labels)})


def annotation(author, *results, **more):
    return {"completed_by": author, "result": list(results), **more}


def image(number, project=1):
    return f"/data/upload/{project}/{project * 7919 + number:08x}-img{number}.jpg"


def export(people=(1, 2, 3), project=1, first_id=1, author=None):
    """The votes of `people` on four images. With `author`, all go by that id, as in a project of one's own."""
    return [
        {
            "id": first_id + number,
            "data": {"image": image(number, project)},
            "project": project,
            "annotations": [
                annotation(
                    author or person,
                    choice(votes[person - 1]),
                    id=10 * number + (author or person),
                    lead_time=2.125 + person,
                    created_at=f"2025-01-2{person}T10:00:0{number}.123456Z",
                    updated_at=f"2025-01-2{person}T10:00:0{number}.123456Z",
                )
                for person in people
            ],
        }
        for number, votes in enumerate(VOTES)
    ]


def as_rows(tasks):
    """JSON-MIN, as Label Studio's converter writes it."""
    rows = []
    for task in tasks:
        for given in task["annotations"]:
            columns = {}
            for entry in given["result"]:
                if "from_name" in entry:
                    size = {key: entry[key] for key in ("original_width", "original_height") if key in entry}
                    columns.setdefault(entry["from_name"], []).append((entry["type"], entry["value"] | size))
            about = {key: given.get(key) for key in ("created_at", "updated_at", "lead_time")}
            who = {"annotator": given["completed_by"], "annotation_id": given.get("id") or len(rows) + 1}
            rows.append(task["data"] | {"id": task["id"]} | {k: _pretty(v) for k, v in columns.items()} | who | about)
    return rows


def _pretty(entries):
    key = {"choices": "choices", "textarea": "text"}.get(entries[0][0])
    values = [value[key][0] if key and len(value[key]) == 1 else value for _, value in entries]
    return values[0] if key and len(values) == 1 else values


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    names = sorted({name for row in rows for name in row})
    writer = csv.DictWriter(text, names, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()} for row in rows)
    return text.getvalue()


def plain_table():
    rows = [
        f"{task},{person},{label}\n"
        for task, votes in enumerate(VOTES, 1)
        for person, label in zip("abc", votes, strict=True)
    ]
    return "task,annotator,label\n" + "".join(rows)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content, ensure_ascii=False)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(*paths, config=None, **options):
    """The controls, the tasks by id, and the join with its notices."""
    controls, join = read_files(paths, parse_config(config) if config else (), **options)
    return controls, {task.id: task for task in join}, join


def analyzed(*paths, config=CONFIG, **options):
    return analyze_files(paths, save(paths[0].parent / "config.xml", config) if config else None, **options)


def winners(analysis):
    return {task: json.loads(bytes(merged.result[0].value))["choices"][0] for task, merged in analysis.merged.items()}


def voters(analysis):
    return {summary.id: [b.name for b in summary.ballots if b.role == "vote"] for summary in analysis.summaries}


def reasons(analysis):
    notes = (*analysis.source.left_out, *(note for summary in analysis.summaries for note in summary.left_out))
    return [note.reason for note in notes]
