"""Reaching a local pipeline the way an app does, and looking inside what comes back."""

import json
import os
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import docx
import pypdfium2
import yaml
from google.oauth2.credentials import Credentials
from google.pubsub_v1 import PublisherClient
from PIL import Image

import recast
from recast.ledger.object_names import key_of
from recast.messages.storage_uri import StorageUri
from recast_local.testing import LocalPipeline

ROOT = Path(__file__).parents[2]
PROJECT = "recast-test"
OPERATOR = "oncall@example.com"
PATIENCE = 90


def member_of(tenant):
    return f"{tenant}-app@{PROJECT}.iam.gserviceaccount.com"


def tenant(name, **settings):
    return {
        "region": "europe-west1",
        "retentionDays": 30,
        "members": [f"serviceAccount:{member_of(name)}"],
        **settings,
    }


def write_stack(folder, tenants=None, **settings):
    settings = {"tenants": tenants or {"acme": tenant("acme")}, "operators": [f"user:{OPERATOR}"], **settings}
    config = {"gcp:project": PROJECT, **{f"recast:{key}": value for key, value in settings.items()}}
    path = folder / "Pulumi.test.yaml"
    path.write_text(yaml.safe_dump({"config": config}))
    return path


@contextmanager
def running(folder, tenants=None, *, speed=100, **settings):
    with LocalPipeline(
        folder / "data", stack=write_stack(folder, tenants, **settings), speed=speed
    ) as pipeline:
        yield pipeline


def until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def new_id():
    return f"id-{uuid.uuid4().hex[:12]}"


class App:
    """A member of one tenant with no more rights than that, unless it is given another account."""

    def __init__(self, pipeline, tenant="acme", account=None):
        credentials = None if account == "owner" else Credentials(token=account or member_of(tenant))
        self.client = recast.Client.from_env(pipeline.env_file, tenant=tenant, credentials=credentials)
        self.cloud = self.client.pipeline.cloud
        self.objects = self.client.pipeline.objects
        self.resources = pipeline.env["tenants"][tenant]
        self._env_file = pipeline.env_file
        self._seen = defaultdict(list)

    def convert(self, source, to="pdf", **fields):
        return self.client.submit(source, to, **fields).wait(PATIENCE)

    def upload(self, file, name=None, bucket=None):
        uri = StorageUri(bucket or self.resources["bucket"], name or f"{new_id()}/{file.name}")
        self.objects.write(uri, file, content_type=None, replacing=None)
        return str(uri)

    def exists(self, uri):
        return self.objects.describe(StorageUri.parse(uri)) is not None

    def content(self, uri):
        return self.objects.read(StorageUri.parse(uri))[0]

    def publish(self, message, **attributes):
        data = message if isinstance(message, bytes) else json.dumps(message).encode()
        return self.publish_all([data], attributes)[0]

    def publish_all(self, bodies, attributes):
        """With Google's own client, as an app that does not use Recast's would."""
        messages = [{"data": body, "attributes": attributes} for body in bodies]
        return self._publisher.publish(topic=self.resources["request_topic"], messages=messages).message_ids

    @cached_property
    def _publisher(self):
        return self.cloud._rest_client(PublisherClient, "pubsub")

    def events(self, subscription="result_subscription", **fields):
        """Every event so far with these fields. Each has its attributes under `attributes`."""
        name, subscriber = self.resources[subscription], self.cloud.subscriber
        request = {"subscription": name, "max_messages": 1000, "return_immediately": True}
        while received := subscriber.pull(request).received_messages:
            subscriber.acknowledge({"subscription": name, "ack_ids": [item.ack_id for item in received]})
            self._seen[subscription] += [
                {**json.loads(item.message.data), "attributes": dict(item.message.attributes)}
                for item in received
            ]
        return [event for event in self._seen[subscription] if fields.items() <= event.items()]

    def event(self, subscription="result_subscription", **fields):
        return until(lambda: self.events(subscription, **fields), f"an event with {fields}")[0]

    def accepted(self, id):
        return until(lambda: self.client.pipeline.ledger.current(key_of(id)), f"the intake of {id}")

    @contextmanager
    def paused(self, queue):
        with recast.Client.from_env(self._env_file, tenant=self.client.pipeline.tenant) as owner:
            owner.pipeline.cloud.tasks.pause_queue(name=queue)
            try:
                yield
            finally:
                owner.pipeline.cloud.tasks.resume_queue(name=queue)

    def step(self, id, name):
        return next(step for step in self.client.trace(id).steps if step.name == name)


def run_cli(pipeline, *arguments, **options):
    env = {**os.environ, **(pipeline.variables if pipeline else {})}
    command = [sys.executable, "-m", "recast", *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE, **options)


def word_file(path, *pages):
    document = docx.Document()
    for number, text in enumerate(pages):
        document.add_paragraph(text).paragraph_format.page_break_before = number > 0
    document.save(path)
    return path


def picture(path, colour="red", size=(64, 48)):
    Image.new("RGB", size, colour).save(path)
    return path


def pdf_pages(content):
    with pypdfium2.PdfDocument(content) as pdf:
        return [page.get_textpage().get_text_bounded().strip() for page in pdf]
