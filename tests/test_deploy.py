"""The deployment files, as far as they can be checked without a Docker engine."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import kubernetes_validate
import pytest
import yaml

from tests.servers.process import wait_for
from tests.support.command import ROOT, Service, environment

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PANELS = json.loads((DEPLOY / "grafana/dashboards/cdc-stream.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"install {name}")
    env = environment(CDC_TOKEN="hunter2")
    return subprocess.check_output([name, *arguments], cwd=ROOT, env=env, text=True)


def test_compose_is_valid_and_publishes_only_on_loopback():
    assert yaml.safe_load(tool("docker-compose", "config"))["services"].keys() == SERVICES.keys()
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


def test_prometheus_accepts_its_settings_the_alerts_and_the_dashboards_queries(tmp_path):
    settings = DEPLOY / "prometheus/prometheus.yml"
    assert "SUCCESS" in tool("promtool", "check", "config", "--syntax-only", settings)
    rules = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (tmp_path / "rules.yml").write_text(yaml.dump({"groups": [{"name": "a", "rules": rules}]}))
    files = [tmp_path / "rules.yml", DEPLOY / "prometheus/alerts.yml"]
    assert tool("promtool", "check", "rules", *files).count("SUCCESS") == 2


def test_the_manifests_fit_the_kubernetes_schema():
    manifests = list(yaml.safe_load_all((DEPLOY / "kubernetes/workers.yaml").read_text()))
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.33", strict=True)
    scaling = yaml.safe_load((DEPLOY / "kubernetes/scaling.yaml").read_text())["spec"]
    assert scaling["scaleTargetRef"]["name"] == manifests[0]["metadata"]["name"]


def test_keda_can_resolve_the_workers_broker_from_another_namespace():
    deployment, _ = yaml.safe_load_all((DEPLOY / "kubernetes/workers.yaml").read_text())
    scaling = yaml.safe_load((DEPLOY / "kubernetes/scaling.yaml").read_text())["spec"]
    trigger = scaling["triggers"][0]["metadata"]
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert f"kafka://{trigger['bootstrapServers']}/{trigger['topic']}" in container["args"]
    assert re.fullmatch(r"[\w-]+\.[\w-]+\.svc:\d+", trigger["bootstrapServers"])


@pytest.mark.parametrize(("machine", "cpu"), [("amd64", "x86-64-v3"), ("arm64", "generic")])
def test_the_image_compiles_for_the_machine_that_it_is_built_for(machine, cpu):
    text = (DEPLOY / "Dockerfile").read_text().replace("$TARGETARCH", machine)
    *stages, last = re.split(r"^FROM ", text, flags=re.M)[1:]
    inherited = [stage for stage in stages if f" AS {last.split()[0]}\n" in stage]
    assert re.findall(r"^ARG CPU=(.*)", "".join([*inherited, last]), re.M) == [cpu]


def test_the_compose_service_tags_the_sample_feed_and_has_every_metric_in_use(kafka, start_redis):
    redis = start_redis(*SERVICES["redis"]["command"].split())

    def local(text):
        text = text.replace("kafka:19092", kafka.address).replace("redis://redis:6379", redis.url)
        text = text.replace("0.0.0.0:8080", "127.0.0.1:0").replace(" /", f" {DEPLOY}/")
        return re.sub(r"\$\{CDC_TOKEN.*\}", "hunter2", text)

    worker, feeder = (
        SERVICES["cdc-stream"],
        shlex.split(local(SERVICES["sample-feed"]["entrypoint"])),
    )
    kafka.topic(6, "docs")
    env = {name: local(value) for name, value in worker["environment"].items()}
    with (
        Service(*local(worker["command"]).split(), env=env) as service,
        Service(*feeder[1:], 100, command=[sys.executable]),
        service.client(headers={"Authorization": "Bearer hunter2"}) as client,
    ):
        wait_for(lambda: client.get("/api/stats").json()["seen"] > 200, "the sample feed")
        wait_for(lambda: client.get("/api/stats").json()["model"], "the first model")
        metrics = client.get("/metrics").text
        assert service.stop() == 0
        assert all(json.loads(line)["level"] == "info" for line in service.log.splitlines())
    assert len(kafka.consume("tags")) > 200
    used = " ".join([*QUERIES, (DEPLOY / "prometheus/alerts.yml").read_text()])
    assert set(re.findall(r"cdc_\w+", used)) <= set(re.findall(r"cdc_\w+", metrics))
